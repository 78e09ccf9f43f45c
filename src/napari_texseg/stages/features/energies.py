"""The mean strength of small filters' responses, in cells of an image."""

import numpy as np

from napari_texseg.stages.block import Floats, Triple
from napari_texseg.stages.threads import kernel, spread

ISOTROPIC = ("edges", "bright spots", "dark spots", "speckle")
"""Measures that a quarter turn leaves alone."""

IN_PLANE = (
    *("edges along x", "edges along y", "edges along x+y", "edges along x-y"),
    *("lines along x", "lines along y", "lines along x+y", "lines along x-y"),
    *("saddles", "crosses", "ripples along x", "ripples along y"),
    *("strong edges", "strong spots"),
)
ACROSS_PLANES = (
    *("edges along z", "lines along z"),
    *("edges along z+x", "edges along z-x", "edges along z+y", "edges along z-y"),
)

# Sums for a run of pixels lie at fixed distances in one buffer, which lets the loops vectorise.
_RUN = 256
_PLANAR = 1 + len(ISOTROPIC) + len(IN_PLANE)
_SQUARED = _PLANAR - 2
_PIXELS_PER_TASK = 1 << 17


def energies(padded: Floats, cell: Triple, volumetric: bool) -> Floats:
    """The mean, then `ISOTROPIC`, `IN_PLANE` and for a volume `ACROSS_PLANES`, for each cell.

    The image is whole cells, 1, 2 or 4 pixels wide, inside a rim of one pixel (none along z
    unless `volumetric`).
    """
    depth, height, width = np.subtract(padded.shape, (2 * volumetric, 2, 2)) // cell
    count = _PLANAR + volumetric * len(ACROSS_PLANES)
    out = np.empty((count, depth, height, width), np.float32)
    rows = max(_PIXELS_PER_TASK // (int(width) * cell[0] * cell[1] * cell[2]), 1)
    spread(lambda a, b: _measure(padded, cell[0], cell[1], out, a, b), int(depth * height), rows)
    np.sqrt(out[_SQUARED:_PLANAR], out=out[_SQUARED:_PLANAR])
    return out


@kernel
def _measure(image: Floats, deep: int, wide: int, out: Floats, start: int, stop: int) -> None:
    count, _, height, width = out.shape
    rim = int(count > _PLANAR)
    sums = np.empty(count * _RUN, np.float32)
    share = np.float32(1 / (deep * wide * wide))
    for row in range(start, stop):
        k, j = row // height, row % height
        for i in range(0, width, _RUN // wide):
            cells = min(_RUN // wide, width - i)
            sums[:] = 0
            for z in range(k * deep + rim, (k + 1) * deep + rim):
                for y in range(j * wide + 1, (j + 1) * wide + 1):
                    left = i * wide
                    above, below = image[z, y - 1, left:], image[z, y + 1, left:]
                    here = image[z, y, left:]
                    _add_in_plane(above, here, below, sums, cells * wide)
                    if rim:
                        before, after = image[z - 1, y, left:], image[z + 1, y, left:]
                        _add_across(above, here, below, before, after, sums, cells * wide)
            for plane in range(count):
                _pool(sums[plane * _RUN :], wide, share, out[plane, k, j, i : i + cells])


@kernel
def _add_in_plane(above: Floats, here: Floats, below: Floats, sums: Floats, count: int) -> None:
    """Laws' 3x3 masks, from level (1, 2, 1), edge (-1, 0, 1) and spot (-1, 2, -1) vectors."""
    zero, half, quarter = np.float32(0), np.float32(0.5), np.float32(0.25)
    for x in range(min(count, _RUN)):
        l0, e0, s0 = _level_edge_spot(above[x], here[x], below[x])
        l1, e1, s1 = _level_edge_spot(above[x + 1], here[x + 1], below[x + 1])
        l2, e2, s2 = _level_edge_spot(above[x + 2], here[x + 2], below[x + 2])
        _, edge_x, line_x = _level_edge_spot(l0, l1, l2)
        edge_y, saddle, ripple_x = _level_edge_spot(e0, e1, e2)
        line_y, ripple_y, speckle = _level_edge_spot(s0, s1, s2)
        spot, slope = line_x + line_y, edge_x * edge_x + edge_y * edge_y
        sums[x] += here[x + 1]
        sums[x + _RUN] += np.sqrt(slope)
        sums[x + 2 * _RUN] += max(spot, zero)
        sums[x + 3 * _RUN] += max(-spot, zero)
        sums[x + 4 * _RUN] += abs(speckle)
        sums[x + 5 * _RUN] += abs(edge_x)
        sums[x + 6 * _RUN] += abs(edge_y)
        sums[x + 7 * _RUN] += abs(edge_x + edge_y)
        sums[x + 8 * _RUN] += abs(edge_x - edge_y)
        sums[x + 9 * _RUN] += abs(line_x)
        sums[x + 10 * _RUN] += abs(line_y)
        sums[x + 11 * _RUN] += abs(half * spot - quarter * saddle)
        sums[x + 12 * _RUN] += abs(half * spot + quarter * saddle)
        sums[x + 13 * _RUN] += abs(saddle)
        sums[x + 14 * _RUN] += abs(line_x - line_y)
        sums[x + 15 * _RUN] += abs(ripple_x)
        sums[x + 16 * _RUN] += abs(ripple_y)
        sums[x + 17 * _RUN] += slope
        sums[x + 18 * _RUN] += spot * spot


@kernel
def _add_across(
    above: Floats,
    here: Floats,
    below: Floats,
    before: Floats,
    after: Floats,
    sums: Floats,
    count: int,
) -> None:
    half = np.float32(0.5)
    for x in range(min(count, _RUN)):
        _, edge_z, line_z = _level_edge_spot(before[x + 1], here[x + 1], after[x + 1])
        edge_x, edge_y = half * (here[x + 2] - here[x]), half * (below[x + 1] - above[x + 1])
        sums[x + _PLANAR * _RUN] += abs(edge_z)
        sums[x + (_PLANAR + 1) * _RUN] += abs(line_z)
        sums[x + (_PLANAR + 2) * _RUN] += abs(edge_z + edge_x)
        sums[x + (_PLANAR + 3) * _RUN] += abs(edge_z - edge_x)
        sums[x + (_PLANAR + 4) * _RUN] += abs(edge_z + edge_y)
        sums[x + (_PLANAR + 5) * _RUN] += abs(edge_z - edge_y)


@kernel
def _level_edge_spot(a: np.float32, b: np.float32, c: np.float32) -> tuple[np.float32, ...]:
    middle, sides = np.float32(0.5) * b, np.float32(0.25) * (a + c)
    return middle + sides, np.float32(0.5) * (c - a), middle - sides


@kernel
def _pool(sums: Floats, wide: int, share: np.float32, out: Floats) -> None:
    if wide == 4:
        for x in range(len(out)):
            out[x] = share * (sums[4 * x] + sums[4 * x + 1] + sums[4 * x + 2] + sums[4 * x + 3])
    elif wide == 2:
        for x in range(len(out)):
            out[x] = share * (sums[2 * x] + sums[2 * x + 1])
    else:
        for x in range(len(out)):
            out[x] = share * sums[x]


def halved(padded: Floats, volumetric: bool, along_z: bool) -> Floats:
    """The next level of a pyramid, from an image with the rim that `energies` takes."""
    if along_z:
        padded = (padded[:-3:2] + padded[3::2] + 3 * (padded[1:-2:2] + padded[2:-1:2])) / 8
    elif volumetric:
        padded = padded[1:-1]
    depth, height, width = padded.shape
    out = np.empty((depth, height // 2 - 1, width // 2 - 1), np.float32)
    _halve(padded, out)
    return out


@kernel
def _halve(image: Floats, out: Floats) -> None:
    line, three = np.empty(image.shape[2], np.float32), np.float32(3)
    for z in range(out.shape[0]):
        for y in range(out.shape[1]):
            a, b = image[z, 2 * y], image[z, 2 * y + 1]
            c, d = image[z, 2 * y + 2], image[z, 2 * y + 3]
            for x in range(len(line)):
                line[x] = a[x] + d[x] + three * (b[x] + c[x])
            row = out[z, y]
            for x in range(len(row)):
                total = line[2 * x] + line[2 * x + 3] + three * (line[2 * x + 1] + line[2 * x + 2])
                row[x] = total * np.float32(1 / 64)
