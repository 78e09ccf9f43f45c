"""A quick, coarse labelling of the training images, which training then learns from.

Strokes show a small part of each class, and seldom its borders. The regions that they grow into
show the rest, and how large the regions of such images are.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from napari_texseg.pipeline.job import features_of
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.cells import coverage
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.solvers import Potts, Solver
from napari_texseg.stages.solvers.trial import Trial, coarse, stride_of
from napari_texseg.stages.survey import Survey

_MOST_IMAGES = 4
_FOUND_PER_CLASS = 600


def rehearse(model: Trained, sheets: Sequence[Patch], painted: Samples) -> tuple[Solver, Samples]:
    """The solver with its region size settled, and samples of the unpainted cells."""
    solver, ids, parts, sizes = model.method.solver, model.classes, [], []
    chosen = solver.region_size if isinstance(solver, Potts) else None
    numbers = thinned(np.arange(len(sheets)), _MOST_IMAGES).tolist()
    for number in numbers:
        sheet, survey = replace(sheets[number], ids=ids), Survey()
        features = features_of(model, sheet)
        few = coarse(features)
        trial = Trial(few.holding(model.learned.costs(few, survey)), few, sheet.image)
        size = chosen or trial.region_size()
        cover = coverage(sheet.painted, few.cell, len(ids))
        labels = trial.labels(size, cover)
        # A class is only sought where it is painted: it may well be absent elsewhere.
        present = np.take(painted.ids, np.unique(painted.classes[painted.examples == number]))
        sizes += [size] * (len(present) > 1)
        free = few.valid & ~cover.any(axis=0)
        groups = [
            np.flatnonzero(free & (labels == ids.index(label)) & (label in present))
            for label in painted.ids
        ]
        groups = [thinned(group, _FOUND_PER_CLASS // len(numbers)) for group in groups]
        found = Samples.at(groups, coarse(sheet.described(model.method)), painted.ids, number)
        parts.append(replace(found, cells=found.cells * stride_of(features)))
    if sizes and isinstance(solver, Potts):  # images of one class each say nothing of regions
        solver = solver.but(region_size=chosen or round(np.exp(np.log(sizes).mean())))
    return solver, Samples.joined(parts)
