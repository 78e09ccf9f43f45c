"""Where the next stroke would help most: a wide patch of doubt, far from any paint."""

from collections.abc import Generator, Sequence

import numpy as np
from scipy import ndimage

from napari_texseg.pipeline.job import Job
from napari_texseg.viewer.segment.view import Tile

_CELL = 4  # pixels that are judged together
_REACH = 24  # pixels around a spot that a stroke there teaches about
_FAR = 150  # pixels from paint, past which a spot is no more of a novelty
_LEAST_DOUBT = 0.02  # where all seems sure, the spot farthest from paint is best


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
        index = source.index(*tile)
        corner, shape = np.array([(part.start, part.stop - part.start) for part in index]).T
        taken = job.strokes.draw(tile.plane, source.extent, tile.window, job.model.classes) != 0
        for offset in (pixel - corner for pixel in earlier):
            if ((offset >= 0) & (offset < shape)).all():
                near = (slice(max(at - _REACH, 0), at + _REACH) for at in offset[-2:])
                taken[:, *near] = True
        worth = _worth(first, _cells(step.probabilities, tile), taken)
        if worth.max() > best:
            z, y, x = np.unravel_index(worth.argmax(), worth.shape)
            best, spot = worth.max(), corner.copy()
            spot[-source.spatial_dims :] += (z, y * _CELL, x * _CELL)[-source.spatial_dims :]
    return spot


def _cells(probabilities: np.ndarray, tile: Tile) -> np.ndarray:
    return probabilities.reshape(-1, *tile.window.shape)[..., ::_CELL, ::_CELL].copy()


def _worth(first: np.ndarray, final: np.ndarray, taken: np.ndarray) -> np.ndarray:
    valid, spread = final.any(axis=0), (0, _REACH / _CELL, _REACH / _CELL)
    # The spatial step can be sure of a whole wrong region. The features alone then dissent.
    dissent = 1 - (first * final).sum(axis=0)
    doubt = (uncertainty(final) + dissent + _LEAST_DOUBT) * valid
    taken = ndimage.maximum_filter(taken, (1, _CELL, _CELL))[:, ::_CELL, ::_CELL]
    distance = ndimage.distance_transform_edt(~taken) * _CELL if taken.any() else _FAR
    novelty = np.sqrt(np.minimum(distance, _FAR))
    return np.asarray(ndimage.gaussian_filter(doubt, spread, mode="constant") * valid * novelty)
