"""A quick, coarse labelling of the training images, which training then learns from.

Strokes show a small part of each class, and seldom its borders. The regions that they grow into
show the rest, and how large the regions of such images are.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from napari_texseg.pipeline.job import features_of
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Mask
from napari_texseg.stages.cells import coverage
from napari_texseg.stages.classifiers import Blend
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.solvers import Potts
from napari_texseg.stages.solvers.trial import Trial, coarse, stride_of
from napari_texseg.stages.survey import Survey

_MOST_IMAGES = 4
_FOUND_PER_CLASS = 1000
_NARROW_GRAIN_WEIGHT = 0.6
_WEB = 0.1  # the part of an image from which thin things run together and pass for other classes
_ROOMY = 40  # from this region size on, a stroke's wider margin is trusted, and islands are not


def rehearsed(
    learn: Callable[[Method, Samples], Trained],
    method: Method,
    painted: Samples,
    sheets: Sequence[Patch],
    *,
    settled: bool,
) -> Trained:
    """The model of the paint and of what it grows into. A `settled` method is left as it is."""
    model = learn(method, painted)
    size, found = _rehearse(model, sheets, painted)
    undecided, method = method.classifier == Blend() and not settled, model.method
    if size and isinstance(method.solver, Potts) and not settled:
        method = method.but(solver=method.solver.but(region_size=size))
    if not any(len(part.classes) for part in found):
        return model.but(method=method)
    if size and size < _ROOMY:  # the strokes' wide margins will have strayed into other classes
        narrow = painted.narrow()
        painted = painted.within(np.where(narrow, 0, 1)[painted.classes])
        if narrow.any() and undecided:  # a few narrow strokes are too little for its own trial
            method = method.but(classifier=Blend(grain_weight=_NARROW_GRAIN_WEIGHT))
        _, found = _rehearse(
            learn(method, painted), sheets, painted, np.compress(narrow, painted.ids)
        )
    return learn(method, Samples.joined([painted, *found]))


def _rehearse(
    model: Trained, sheets: Sequence[Patch], painted: Samples, narrow: ArrayLike = ()
) -> tuple[float | None, list[Samples]]:
    """The size of the regions, if any image shows borders, and samples of unpainted cells."""
    solver, ids, parts, sizes = model.method.solver, model.classes, [], []
    chosen = solver.region_size if isinstance(solver, Potts) else None
    fine = np.isin(ids, narrow)
    numbers = thinned(np.arange(len(sheets)), _MOST_IMAGES).tolist()
    for number in numbers:
        sheet, survey = replace(sheets[number], ids=ids), Survey()
        features = features_of(model, sheet)
        few = coarse(features)
        trial = Trial(few.holding(model.learned.costs(few, survey)), few, sheet.image, survey)
        cover = coverage(sheet.painted, few.cell, len(ids))
        size = chosen or trial.region_size(cover)
        labels = trial.labels(size, cover)
        sizes += [size] * (len(np.unique(painted.classes[painted.examples == number])) > 1)
        free = few.valid & ~cover.any(axis=0)
        wary = np.ones(len(ids), bool)  # of a class's pieces that hold no paint
        if size < _ROOMY:  # the coarse grid loses thin things, which must not pass for background
            lost = trial.thin(labels)
            free &= ~lost
            wary = ~fine & fine.any() & ((lost | fine[labels])[few.valid].mean() > _WEB)
        groups = []
        for index in np.searchsorted(ids, painted.ids):
            region, paint = labels == index, cover[index] > 0
            region = _reached(region, paint) if wary[index] else region & paint.any()
            groups.append(thinned(np.flatnonzero(free & region), _FOUND_PER_CLASS))
        found = Samples.at(groups, coarse(sheet.described(model.method)), painted.ids, number)
        parts.append(replace(found, cells=found.cells * stride_of(features)))
    return (chosen or round(np.exp(np.log(sizes).mean())) if sizes else None), parts


def _reached(region: Mask, paint: Mask) -> Mask:
    """The pieces of a region that hold paint. The others may be mistakes, best not learned."""
    pieces, count = ndimage.label(region)
    held = np.zeros(count + 1, bool)
    held[pieces[paint]] = True
    return np.asarray(held[pieces] & region)
