"""One training image in a rehearsal."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from napari_texseg.pipeline.job import features_of
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Mask
from napari_texseg.stages.cells import coverage, grown
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.solvers.trial import Trial, coarse, stride_of
from napari_texseg.stages.survey import Survey

ROOMY = 40
"""From this region size on, a stroke's wider margin is trusted, and islands are not."""

_FOUND_PER_CLASS = 1000
_WEB = 0.1  # the part of an image from which thin things run together and pass for other classes


class Take:
    """The image on the coarse grid, as a model sees it."""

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

    def found(self, region_size: float, thin: Mask) -> Samples:
        """Samples of the unpainted cells in each class's regions."""
        labels = self.trial.labels(region_size, self.cover)
        free = self._valid & ~self.cover.any(axis=0)
        wary = np.ones_like(thin)  # of a class's pieces that hold no paint
        if region_size < ROOMY:  # what the coarse grid loses must not pass for background
            lost = self.trial.lost(labels)
            free &= ~lost
            web = (lost | np.isin(labels, self._indices[thin])) & self._valid
            wary = ~thin & thin.any() & (web.sum() > _WEB * self._valid.sum())
        groups = []
        for index, careful in zip(self._indices, wary, strict=True):
            region, paint = labels == index, self.cover[index] > 0
            region = _reached(region, paint) if careful else region & paint.any()
            groups.append(thinned(np.flatnonzero(free & region), _FOUND_PER_CLASS))
        found = Samples.at(groups, self._described, self._ids, self._number)
        return replace(found, cells=found.cells * self._stride)


def _reached(region: Mask, paint: Mask) -> Mask:
    """The pieces of a region that hold paint. The others may be mistakes, best not learned."""
    pieces, count = ndimage.label(region)
    held = np.zeros(count + 1, bool)
    held[pieces[paint]] = True
    return np.asarray(held[pieces] & region)
