"""Between pixels and the cells that hold several of them."""

import numpy as np

from napari_texseg.stages.block import Bytes, Floats, Spacing, Triple, triple
from napari_texseg.stages.filters import correlate
from napari_texseg.stages.threads import kernel

_BROAD = 0.7  # the paint in each of 2x2 cells that makes a stroke broad
_RINGS = 2


def gaussian_taps(sigma: float) -> np.ndarray:
    radius = int(2 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / (sigma or 1)) ** 2)
    return np.asarray(taps / taps.sum())


def blurred(planes: Floats, sigma: float, spacing: Spacing) -> Floats:
    """Planes (k, z, y, x) under a Gaussian of `sigma` steps along the finest axis."""
    taps = [gaussian_taps(sigma / step) for step in spacing]
    return np.stack([correlate(plane, taps) for plane in planes])


def coverage(painted: Bytes, cell: Triple, classes: int) -> Floats:
    """(k, z, y, x): how much of each cell each class's paint covers. One full slice covers it."""
    counts = np.zeros((classes, *-(-np.array(painted.shape) // cell)), np.float32)
    _count(np.ascontiguousarray(painted), cell, counts)
    return np.minimum(counts * np.float32(1 / (cell[1] * cell[2])), 1)


@kernel
def _count(painted: Bytes, cell: Triple, counts: Floats) -> None:
    for z in range(painted.shape[0]):
        for y in range(painted.shape[1]):
            row, rows = painted[z, y], counts[:, z // cell[0], y // cell[1]]
            for x in range(len(row)):
                if row[x]:
                    rows[row[x] - 1, x // cell[2]] += 1


def grown(values: np.ndarray) -> np.ndarray:
    """The greatest of each 3x3 values in the last two axes."""
    out = values.copy()
    for view in (out, out.swapaxes(-1, -2)):
        view[..., 1:] = np.maximum(view[..., 1:], view[..., :-1])
        view[..., :-1] = np.maximum(view[..., 1:], view[..., :-1])
    return out


def margins(cover: Floats) -> Bytes:
    """(k, z, y, x): 1 on a class's paint, 2 and 3 in the rings around its broad strokes, else 0.

    People keep a broad brush clear of borders, so the cells beside it are nearly always of its
    class, and they show more of it than the stroke does.
    """
    full, rings = cover > _BROAD, (cover > 0).astype(np.uint8)
    near, free = np.zeros_like(full), ~rings.any(axis=0)
    near[..., 1:, 1:] = full[..., 1:, 1:] & full[..., :-1, 1:] & full[..., 1:, :-1]
    near[..., 1:, 1:] &= full[..., :-1, :-1]
    near[..., :-1] |= near[..., 1:]  # from the blocks' corners to all their cells
    near[..., :-1, :] |= near[..., 1:, :]
    for ring in range(2, 2 + _RINGS):
        near = grown(near)
        rings[near & free & (rings == 0)] = ring
    return rings


def cell_means(pixels: Floats, cell: Triple) -> Floats:
    """The mean of each cell of planes (c, z, y, x). Cells at the far edges repeat their last."""
    if cell == (1, 1, 1):
        return pixels
    out = np.zeros((len(pixels), *-(-np.array(pixels.shape[1:]) // cell)), np.float32)
    _average(np.ascontiguousarray(pixels), triple(cell), out)
    return out


@kernel
def _average(pixels: Floats, cell: Triple, out: Floats) -> None:
    channels, depth, height, width = out.shape
    deep, tall, wide = cell
    line, share = np.empty(width * wide, np.float32), np.float32(1 / (deep * tall * wide))
    for c in range(channels):
        for k in range(depth):
            for j in range(height):
                line[:] = 0
                for z in range(k * deep, (k + 1) * deep):
                    for y in range(j * tall, (j + 1) * tall):
                        row = pixels[c, min(z, pixels.shape[1] - 1), min(y, pixels.shape[2] - 1)]
                        for x in range(len(row)):
                            line[x] += row[x]
                line[pixels.shape[3] :] = line[pixels.shape[3] - 1]
                means = out[c, k, j]
                for x in range(wide):
                    for i in range(width):
                        means[i] += share * line[np.uint32(i * wide + x)]
