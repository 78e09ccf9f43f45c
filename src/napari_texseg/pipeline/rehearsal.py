"""A quick, coarse labelling of the training images, which training then learns from.

Strokes show a small part of each class, and seldom its borders. The regions that they grow into
show the rest, and how large the regions of such images are. Thin and small things, such as
membranes and pores, slip through the coarse grid, so they are looked for first.
"""

from collections.abc import Callable, Sequence

import numpy as np

from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.take import ROOMY, Take
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Mask
from napari_texseg.stages.classifiers import Blend
from napari_texseg.stages.classifiers.blend import tone_error
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.solvers import Potts

Learn = Callable[[Method, Samples], Trained]

_MOST_IMAGES = 4
_THIN = 0.45  # a thin class has less than this part of the cells a little way from its strokes
_SMALL = 0.7  # the same for a class of small things
_FINE, _BROAD = 0.14, 0.2  # breadths of strokes
_LEAST_SIZE = 13  # of regions, for thin things on one background and for small things
_THIN_GRAIN_WEIGHT = 0.6  # their strokes are too little for the classifier's own trial
_TONE_WEIGHT = 0.6
# Narrow strokes lie on mixed cells. With these parts of the classes so painted, tone may err:
_NARROW, _TONE_ERRORS = (0, 1 / 3, 1), (0.04, 0.12, 0.2)


def rehearsed(
    learn: Learn,
    method: Method,
    painted: Samples,
    sheets: Sequence[Patch],
    *,
    settled: bool,
) -> Trained:
    """The model of the paint and of what it grows into. A `settled` method is left as it is."""
    model = learn(method, painted)
    for_thin, method = None if settled else _for_thin_things(method), model.method
    if for_thin and (toned := _by_tone(learn, model, for_thin, painted, sheets)):
        return toned
    takes = _takes(model, sheets, painted)
    thin = _thin(takes, painted)
    one_background = bool(thin.any()) and np.count_nonzero(~thin) < 2
    chosen = method.solver.region_size if isinstance(method.solver, Potts) else None
    sizes = [chosen or take.trial.region_size(take.cover) for take in takes]
    shown = [size for size, take in zip(sizes, takes, strict=True) if take.shows_borders]
    size = (chosen or round(np.exp(np.log(shown).mean()))) if shown else None
    if size and not chosen and one_background:
        size = min(size, _LEAST_SIZE)
    if size and isinstance(method.solver, Potts) and not settled:
        method = method.but(solver=method.solver.but(region_size=size))
    if size and size < ROOMY:  # the strokes' wide margins will have strayed into other classes
        painted = painted.within(np.where(thin, 0, 1)[painted.classes])
        if thin.any() and for_thin:
            method = method.but(classifier=for_thin)
        model = learn(method, painted)
        if one_background:  # it could only learn the thin things that it missed as background
            return model
        takes = _takes(model, sheets, painted)
        sizes = [size] * len(takes)
    found = [take.found(own, thin) for take, own in zip(takes, sizes, strict=True)]
    if not any(len(part.classes) for part in found):
        return model.but(method=method)
    return learn(method, Samples.joined([painted, *found]))


def _for_thin_things(method: Method) -> Blend | None:
    if not isinstance(blend := method.classifier, Blend):
        return None
    return blend.but(grain_weight=_THIN_GRAIN_WEIGHT) if blend.grain_weight is None else blend


def _takes(model: Trained, sheets: Sequence[Patch], painted: Samples) -> list[Take]:
    numbers = thinned(np.arange(len(sheets)), _MOST_IMAGES).tolist()
    return [Take(model, sheets[number], number, painted) for number in numbers]


def _by_tone(
    learn: Learn, model: Trained, blend: Blend, painted: Samples, sheets: Sequence[Patch]
) -> Trained | None:
    """A model for small things that differ in tone, such as pores, if that is what is painted."""
    method = model.method
    allowed = np.interp(np.mean(painted.breadths() < _FINE), _NARROW, _TONE_ERRORS)
    painted = painted.within(0)
    if blend.tone_weight is not None or tone_error(painted) > allowed:
        return None
    takes = _takes(model.but(learned=model.learned.but(tone_weight=1)), sheets, painted)
    alike, around = np.sum([take.surroundings() for take in takes], axis=0)
    if np.count_nonzero(alike >= _SMALL * around) > 1:
        return None
    if isinstance(method.solver, Potts) and not method.solver.region_size:
        method = method.but(solver=method.solver.but(region_size=_LEAST_SIZE))
    return learn(method.but(classifier=blend.but(tone_weight=_TONE_WEIGHT)), painted)


def _thin(takes: Sequence[Take], painted: Samples) -> Mask:
    """Whether each class is painted with a fine brush, and stops close beside its strokes."""
    alike, around = np.sum([take.surroundings() for take in takes], axis=0)
    breadths = painted.breadths()
    # A fine brush says less if most classes are painted with it.
    most = _THIN if np.mean(breadths > _BROAD) >= 0.5 else _THIN / 2
    return np.asarray((breadths < _FINE) & (alike < most * around))
