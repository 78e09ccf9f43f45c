"""New cases made from given ones, to show whether a method has only been fitted to those."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.transform import rescale

from benchmarks.cases import Case, paint_strokes

_MOSAIC_SIZE = 384
_CORRECTION = 12  # radius in pixels


def repainted(case: Case, per_class: int | None = None, seed: int = 1) -> Case:
    """Other strokes; by default about as many as the case came with."""
    classes = np.unique(case.strokes)[1:]
    given = np.median([ndimage.label(case.strokes == label)[1] for label in classes])
    return replace(case, strokes=paint_strokes(case.truth, per_class or round(given), seed))


def corrected(case: Case, labels: np.ndarray) -> Case:
    """One more dab of paint, in the middle of the widest mistake."""
    wrong = (labels != case.truth) & (case.truth > 0)
    centre = np.unravel_index(ndimage.distance_transform_edt(wrong).argmax(), wrong.shape)
    y, x = np.ogrid[: wrong.shape[0], : wrong.shape[1]]
    dab = (np.hypot(y - centre[0], x - centre[1]) <= _CORRECTION) & wrong
    return replace(
        case, strokes=np.where(dab & (case.truth == case.truth[centre]), case.truth, case.strokes)
    )


def rescaled(case: Case, factor: float) -> Case:
    image = rescale(case.image, factor, 3, preserve_range=True, channel_axis=case.channel_axis)
    truth, strokes = (rescale(labels, factor, 0) for labels in (case.truth, case.strokes))
    return replace(case, image=image.round().astype(case.image.dtype), truth=truth, strokes=strokes)


def cropped(case: Case) -> Case:
    """Three quarters of each side, off the grid of cells, with new strokes."""
    height, width = case.truth.shape
    return repainted(case.mapped(lambda array: array[height // 4 - 2 : -2, 3 : 3 * width // 4 + 3]))


def exposed(case: Case, gain: float, offset: float) -> Case:
    values = np.clip(case.image * float(gain) + offset, 0, np.iinfo(case.image.dtype).max)
    return replace(case, image=values.round().astype(case.image.dtype))


def prototypes(case: Case) -> list[Case]:
    """Each class's separate image, painted all over."""
    painted = [np.full(p.shape[:2], n, np.uint8) for n, p in enumerate(case.prototypes, start=1)]
    pairs = zip(case.prototypes, painted, strict=True)
    return [replace(case, image=image, truth=paint, strokes=paint) for image, paint in pairs]


def mosaic(case: Case, seed: int = 0) -> Case | None:
    """The prototype images in curved regions, two for each class, so that some get no stroke."""
    if not case.prototypes:
        return None
    random, count = np.random.default_rng(seed), len(case.prototypes)
    points = np.indices((_MOSAIC_SIZE, _MOSAIC_SIZE), float)
    points += 12 * np.sin(points[::-1] / 30 + random.uniform(0, 6, (2, 1, 1)))
    centres = random.uniform(0, _MOSAIC_SIZE, (2 * count, 2, 1, 1))
    index = np.linalg.norm(points - centres, axis=1).argmin(axis=0) % count
    image = np.choose(index, [image[:_MOSAIC_SIZE, :_MOSAIC_SIZE] for image in case.prototypes])
    truth = (index + 1).astype(np.uint8)
    return replace(case, image=image, truth=truth, strokes=paint_strokes(truth, 2, seed))
