"""From costs on cells to labels and probabilities on pixels, by linear interpolation."""

import numpy as np

from napari_texseg.stages.block import Bytes, Floats, Triple
from napari_texseg.stages.threads import kernel, spread

_PIXELS_PER_TASK = 1 << 17


def interpolated(planes: Floats, cell: Triple, shape: Triple) -> Floats:
    """Planes (k, z, y, x) on cells, as planes on pixels."""
    out = np.empty((len(planes), *shape), np.float32)
    _spread_rows(planes, cell, shape, out, np.empty((0, 0, 0), np.uint8))
    return out


def cheapest_pixels(costs: Floats, cell: Triple, shape: Triple) -> Bytes:
    """The class of least `interpolated` cost, without holding those costs."""
    out = np.empty(shape, np.uint8)
    _spread_rows(costs, cell, shape, np.empty((0, 0, 0, 0), np.float32), out)
    return out


def _spread_rows(planes: Floats, cell: Triple, shape: Triple, values: Floats, best: Bytes) -> None:
    z, y, x = (
        ((np.arange(pixels) + 0.5) / size - 0.5).clip(0, cells - 1).astype(np.float32)
        for pixels, size, cells in zip(shape, cell, planes.shape[1:], strict=True)
    )
    rows = max(_PIXELS_PER_TASK // shape[2], 1)
    spread(lambda a, b: _rows(planes, z, y, x, values, best, a, b), shape[0] * shape[1], rows)


@kernel
def _rows(
    planes: Floats,
    at_z: Floats,
    at_y: Floats,
    at_x: Floats,
    values: Floats,
    best: Bytes,
    start: int,
    stop: int,
) -> None:
    """Fill whichever of `values` and `best` is not empty. Positions are in cells."""
    classes, depth, height, _ = planes.shape
    width = len(at_x)
    wide = np.empty((2, classes, width), np.float32)  # the two rows of cells around a pixel row
    line, least = np.empty(planes.shape[3] + 1, np.float32), np.empty(width, np.float32)
    held = -1
    for row in range(start, stop):
        z, y = row // len(at_y), row % len(at_y)
        front, top = int(at_z[z]), int(at_y[y])
        if held != z * height + top:
            held, deep = z * height + top, at_z[z] - np.float32(front)
            for side in range(2):
                for k in range(classes):
                    near = planes[k, front, min(top + side, height - 1)]
                    far = planes[k, min(front + 1, depth - 1), min(top + side, height - 1)]
                    for x in range(len(near)):
                        line[x] = near[x] + deep * (far[x] - near[x])
                    line[-1] = line[-2]
                    out = wide[side, k]
                    for x in range(width):
                        left = np.uint32(at_x[x])
                        a, b = line[left], line[left + np.uint32(1)]
                        out[x] = a + (at_x[x] - np.float32(left)) * (b - a)
        down = at_y[y] - np.float32(top)
        least[:] = 1e30
        for k in range(classes):
            upper, lower = wide[0, k], wide[1, k]
            if len(values):
                out = values[k, z, y]
                for x in range(width):
                    out[x] = upper[x] + down * (lower[x] - upper[x])
            else:
                index = best[z, y]
                for x in range(width):
                    value = upper[x] + down * (lower[x] - upper[x])
                    index[x] = k if value < least[x] else index[x]
                    least[x] = min(value, least[x])
