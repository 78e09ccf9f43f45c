"""Where the next stroke would help most."""

from collections.abc import Generator, Sequence

import numpy as np
from scipy import ndimage

from napari_texseg.pipeline.job import Job
from napari_texseg.viewer.segment.view import Tile

_CELL = 4  # pixels that are judged together
_REACH = 16  # pixels around a spot that a stroke there teaches about
_CLEARANCE = 24  # pixels from paint and from earlier hints within which a spot counts less


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """The chance that the likeliest class is wrong; 0 where the image is not valid."""
    best = probabilities.max(axis=0)
    return np.where(best > 0, 1 - best, 0).astype(np.float32)


def paint_next(
    job: Job, tiles: Sequence[Tile], earlier: Sequence[np.ndarray] = ()
) -> Generator[None, None, np.ndarray]:
    """The most useful pixel of these tiles to paint on, away from the `earlier` hints."""
    best, spot, source = -1.0, np.zeros(len(job.source.shape), int), job.source
    for tile in tiles:
        for step in job.steps(*tile):
            if step.iteration == 0:
                first = _cells(step.probabilities, tile)
            yield
        corner = np.array([part.start for part in source.index(*tile)])
        taken = job.strokes.draw(tile.plane, source.extent, tile.window, job.model.classes) != 0
        shape = [part.stop - part.start for part in source.index(*tile)]
        for offset in (pixel - corner for pixel in earlier):
            if ((offset >= 0) & (offset < shape)).all():
                taken.reshape(shape)[*offset] = True
        worth = _worth(first, _cells(step.probabilities, tile), taken)
        if worth.max() > best:
            z, y, x = np.unravel_index(worth.argmax(), worth.shape)
            within = (z, y * _CELL, x * _CELL)[-source.spatial_dims :]
            best, spot = worth.max(), corner
            spot[-source.spatial_dims :] += within
    return spot


def _cells(probabilities: np.ndarray, tile: Tile) -> np.ndarray:
    return probabilities.reshape(-1, *tile.window.shape)[..., ::_CELL, ::_CELL].copy()


def _worth(first: np.ndarray, final: np.ndarray, taken: np.ndarray) -> np.ndarray:
    doubt = 1 - (first * final).sum(axis=0)
    valid = final.any(axis=0)
    spread = (0, _REACH / _CELL, _REACH / _CELL)
    taken = ndimage.maximum_filter(taken, (1, _CELL, _CELL))[:, ::_CELL, ::_CELL]
    distance = ndimage.distance_transform_edt(~taken) * _CELL if taken.any() else np.inf
    return (
        ndimage.gaussian_filter(doubt * valid, spread, mode="constant")
        * valid
        * np.minimum(distance / _CLEARANCE, 1)
    )
