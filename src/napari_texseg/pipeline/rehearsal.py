"""A quick, coarse labelling of the training images, which training then learns from.

Strokes show a small part of each class, and seldom its borders. The regions that they grow into
show the rest, and how large the regions of such images are. Thin things, such as membranes and
cracks, slip through the coarse grid, so they are looked for first.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from napari_texseg.pipeline.job import features_of
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Mask
from napari_texseg.stages.cells import coverage, grown
from napari_texseg.stages.classifiers import Blend
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.solvers import Potts
from napari_texseg.stages.solvers.trial import Trial, coarse, stride_of
from napari_texseg.stages.survey import Survey

_MOST_IMAGES = 4
_FOUND_PER_CLASS = 1000
_ROOMY = 40  # from this region size on, a stroke's wider margin is trusted, and islands are not
_APART = 0.45  # a thin class has less than this part of the cells a little way from its strokes
_PLENTY = 0.025  # the part of an image from which thin things bound the region size:
_THIN_SIZES = (13, 20)  # on one background, and among several broad classes
_WEB = 0.1  # the part from which they run together and pass for other classes
_THIN_GRAIN_WEIGHT = 0.6  # their strokes are too little for the classifier's own trial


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
    undecided, method = method.classifier == Blend() and not settled, model.method
    numbers = thinned(np.arange(len(sheets)), _MOST_IMAGES).tolist()
    takes = [_Take(model, sheets[number], number, painted) for number in numbers]
    thin = _thin(takes, painted)
    one_background = bool(thin.any()) and np.count_nonzero(~thin) < 2
    chosen = method.solver.region_size if isinstance(method.solver, Potts) else None
    sizes = [chosen or take.trial.region_size(take.cover) for take in takes]
    shown = [size for size, take in zip(sizes, takes, strict=True) if take.shows_borders]
    size = (chosen or round(np.exp(np.log(shown).mean()))) if shown else None
    plenty = np.mean([take.share(thin) for take in takes]) > _PLENTY
    if size and not chosen and (one_background or plenty):
        size = min(size, _THIN_SIZES[not one_background])
    if size and isinstance(method.solver, Potts) and not settled:
        method = method.but(solver=method.solver.but(region_size=size))
    if size and size < _ROOMY:  # the strokes' wide margins will have strayed into other classes
        painted = painted.within(np.where(thin, 0, 1)[painted.classes])
        if thin.any() and undecided:
            method = method.but(classifier=Blend(grain_weight=_THIN_GRAIN_WEIGHT))
        model = learn(method, painted)
        if one_background:  # it could only learn the thin things that it missed as background
            return model
        takes = [_Take(model, sheets[number], number, painted) for number in numbers]
        sizes = [size] * len(takes)
    found = [take.found(own, thin) for take, own in zip(takes, sizes, strict=True)]
    if not any(len(part.classes) for part in found):
        return model.but(method=method)
    return learn(method, Samples.joined([painted, *found]))


class _Take:
    """One training image on the coarse grid, as a model sees it."""

    def __init__(self, model: Trained, sheet: Patch, number: int, painted: Samples) -> None:
        sheet, survey = replace(sheet, ids=model.classes), Survey()
        features = features_of(model, sheet)
        few = coarse(features)
        self.trial = Trial(few.holding(model.learned.costs(few, survey)), few, sheet.image, survey)
        self.cover = coverage(sheet.painted, few.cell, len(model.classes))
        self.shows_borders = len(np.unique(painted.classes[painted.examples == number])) > 1
        self._described = coarse(sheet.described(model.method)) if model.method.reducers else few
        self._number, self._stride, self._valid = number, stride_of(features), few.valid
        self._ids, self._indices = painted.ids, np.searchsorted(model.classes, painted.ids)

    def surroundings(self) -> np.ndarray:
        """(2, classes): the cells a little way from each one's paint that are like it, and all."""
        near = grown(self.cover[self._indices] > 0.05)
        ring = grown(near) & ~near & self._valid
        alike = self.trial.likeliest == self._indices[:, None, None, None]
        return np.count_nonzero([ring & alike, ring], axis=(2, 3, 4))

    def share(self, classes: Mask) -> float:
        """The part of the image that is most like these of the painted classes."""
        return self._part(np.isin(self.trial.likeliest, self._indices[classes]))

    def found(self, region_size: float, thin: Mask) -> Samples:
        """Samples of the unpainted cells in each class's regions."""
        labels = self.trial.labels(region_size, self.cover)
        free = self._valid & ~self.cover.any(axis=0)
        wary = np.ones_like(thin)  # of a class's pieces that hold no paint
        if region_size < _ROOMY:  # what the coarse grid loses must not pass for background
            lost = self.trial.lost(labels)
            free &= ~lost
            web = thin.any() and self._part(lost | np.isin(labels, self._indices[thin])) > _WEB
            wary = ~thin & web
        groups = []
        for index, careful in zip(self._indices, wary, strict=True):
            region, paint = labels == index, self.cover[index] > 0
            region = _reached(region, paint) if careful else region & paint.any()
            groups.append(thinned(np.flatnonzero(free & region), _FOUND_PER_CLASS))
        found = Samples.at(groups, self._described, self._ids, self._number)
        return replace(found, cells=found.cells * self._stride)

    def _part(self, cells: Mask) -> float:
        return float(np.count_nonzero(cells & self._valid) / max(self._valid.sum(), 1))


def _thin(takes: Sequence[_Take], painted: Samples) -> Mask:
    """Whether each class is painted with a fine brush, and stops close beside its strokes."""
    alike, around = np.sum([take.surroundings() for take in takes], axis=0)
    narrow = painted.narrow()  # one fine brush for all classes says less
    return np.asarray(narrow & (alike < _APART / (1 + narrow.all()) * around))


def _reached(region: Mask, paint: Mask) -> Mask:
    """The pieces of a region that hold paint. The others may be mistakes, best not learned."""
    pieces, count = ndimage.label(region)
    held = np.zeros(count + 1, bool)
    held[pieces[paint]] = True
    return np.asarray(held[pieces] & region)
