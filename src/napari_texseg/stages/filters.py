"""Separable filters on (z, y, x) arrays, with mirrored borders."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from napari_texseg.stages.block import Floats, Triple, triple
from napari_texseg.stages.threads import kernel


def mirrored(size: int, before: int, count: int) -> np.ndarray:
    """`count` indices from `-before` on, folded back into an axis of `size`."""
    index = np.arange(-before, count - before) % (2 * size)
    return np.minimum(index, 2 * size - 1 - index)


def correlate(values: Floats, taps: Sequence[Sequence[float] | np.ndarray]) -> Floats:
    """Correlate with the outer product of three vectors, for z, y and x, centred at `len // 2`."""
    along_z, along_y, along_x = (np.asarray(vector, np.float32) for vector in taps)
    depth = len(values)
    if len(along_z) > 1 or along_z[0] != 1:
        stack = values.reshape(1, depth, -1)
        values = _correlate_planes(stack, along_z, np.ones(1, np.float32)).reshape(values.shape)
    return _correlate_planes(values, along_y, along_x)


def _correlate_planes(planes: Floats, down: Floats, across: Floats) -> Floats:
    out = np.empty(planes.shape, np.float32)
    rows, columns = (
        mirrored(size, len(taps) // 2, size + len(taps) - 1)
        for size, taps in zip(planes.shape[1:], (down, across), strict=True)
    )
    _correlate(np.ascontiguousarray(planes), down, across, rows, columns, out)
    return out


@kernel
def _correlate(
    planes: Floats, down: Floats, across: Floats, rows: np.ndarray, columns: np.ndarray, out: Floats
) -> None:
    depth, height, width = planes.shape
    before = len(across) // 2
    line = np.empty(len(columns), np.float32)
    inner, flat = line[before : before + width], planes.ravel()
    above, beside = np.flatnonzero(down), np.flatnonzero(across)
    down, across, starts = down[above], across[beside], above.copy()
    for z in range(depth):
        for y in range(height):
            for tap in range(len(above)):
                starts[tap] = rows[y + above[tap]] * width
            weighted_sum(flat, z * height * width, starts, down, inner)
            mirror_ends(line, columns, before, width)
            weighted_sum(line, 0, beside, across, out[z, y])


def correlate_mask(values: Floats, mask: np.ndarray) -> Floats:
    """Correlate with a small (z, y, x) mask that need not be separable."""
    padded = pad_for(values, triple(mask.shape))
    starts = np.ravel_multi_index(np.nonzero(mask), padded.shape)
    out = np.empty(values.shape, np.float32)
    _correlate_mask(padded, starts, mask[mask != 0].astype(np.float32), out)
    return out


@kernel
def _correlate_mask(padded: Floats, starts: np.ndarray, weights: Floats, out: Floats) -> None:
    flat, (_, height, width) = padded.ravel(), padded.shape
    for z, y in np.ndindex(out.shape[:2]):
        weighted_sum(flat, (z * height + y) * width, starts, weights, out[z, y])


def pad_for(values: np.ndarray, window: Triple) -> np.ndarray:
    """The values with mirrored borders, so that pixel `i`'s window starts at index `i`."""
    widths = [(size // 2, (size - 1) // 2) for size in window]
    return np.ascontiguousarray(np.pad(values, widths, "symmetric"))


@kernel
def weighted_sum(flat: Floats, base: int, starts: np.ndarray, weights: Floats, out: Floats) -> None:
    """Set `out[x]` to the sum of `weights * flat[base + starts + x]`, four terms to a pass."""
    # Unsigned indices spare the check for negative ones, which stops vectorisation.
    count, odd = np.uintp(len(out)), len(starts) % 4
    out[:] = 0
    for tap in range(odd):
        a, p = np.uintp(base + starts[tap]), weights[tap]
        for x in range(count):
            out[x] += p * flat[a + x]
    for tap in range(odd, len(starts), 4):
        a, b = np.uintp(base + starts[tap]), np.uintp(base + starts[tap + 1])
        c, d = np.uintp(base + starts[tap + 2]), np.uintp(base + starts[tap + 3])
        p, q, r, s = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
        for x in range(count):
            out[x] += p * flat[a + x] + q * flat[b + x] + r * flat[c + x] + s * flat[d + x]


@kernel
def add_scaled(total: Floats, values: Floats, weight: float) -> None:
    if weight != 0:
        for x in range(len(total)):
            total[x] += weight * values[x]


@kernel
def mirror_ends(line: np.ndarray, columns: np.ndarray, before: int, width: int) -> None:
    for x in range(before):
        line[x] = line[before + columns[x]]
    for x in range(before + width, len(line)):
        line[x] = line[before + columns[x]]


def box_mean(
    values: np.ndarray,
    window: Triple,
    *,
    squared: bool = False,
    full: bool = False,
    dtype: DTypeLike = np.float32,
) -> np.ndarray:
    """The mean of the values, or of their squares, in a moving window of any size at one cost.

    Windows are centred on the pixels or, if `full`, are all those that touch the array, so that
    output `i` ends at pixel `i`. Sums are kept in float64.
    """
    depth, height, width = values.shape
    if window[0] > 1:
        stack = values.reshape(1, depth, -1)
        stack = _box_planes(stack, (window[0], 1), squared, full, dtype)
        values, squared = stack.reshape(-1, height, width), False
    return _box_planes(values, window[1:], squared, full, dtype)


def _box_planes(
    planes: np.ndarray, window: tuple[int, int], squared: bool, full: bool, dtype: DTypeLike
) -> np.ndarray:
    before = [size - 1 if full else size // 2 for size in window]
    shape = [n + full * (size - 1) for n, size in zip(planes.shape[1:], window, strict=True)]
    rows, columns = (
        mirrored(planes.shape[axis + 1], before[axis], shape[axis] + window[axis] - 1)
        for axis in range(2)
    )
    out = np.empty((len(planes), *shape), dtype)
    _box(np.ascontiguousarray(planes), rows, columns, before[1], squared, out)
    return out


@kernel
def _box(
    planes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    before: int,
    squared: bool,
    out: np.ndarray,
) -> None:
    depth, height, width = out.shape
    tall, wide = len(rows) - height + 1, len(columns) - width + 1
    line = np.empty(len(columns))
    sums, leading = line[before : before + planes.shape[2]], line[wide - 1 :]
    share = 1 / (tall * wide)
    for z in range(depth):
        sums[:] = 0
        for y in range(1 - tall, height):
            _accumulate(sums, planes[z, rows[y + tall - 1]], 1.0, squared)
            if y < 0:
                continue
            mirror_ends(line, columns, before, len(sums))
            total, row = 0.0, out[z, y]
            for x in range(wide - 1):
                total += line[x]
            for x in range(width):
                row[x] = (total + leading[x]) * share
                total += leading[x] - line[x]
            _accumulate(sums, planes[z, rows[y]], -1.0, squared)


@kernel
def _accumulate(sums: np.ndarray, values: np.ndarray, sign: float, squared: bool) -> None:
    for x in range(len(sums)):
        value = np.float64(values[x])
        sums[x] += sign * (value * value if squared else value)


def box_moments(values: Floats, window: Triple, *, full: bool = False) -> tuple[Floats, Floats]:
    """The mean and the variance in a moving window, exact even on data with a large offset."""
    mean = box_mean(values, window, full=full, dtype=np.float64)
    square = box_mean(values, window, squared=True, full=full, dtype=np.float64)
    square -= mean * mean
    return mean.astype(np.float32), np.maximum(square, 0, dtype=np.float32)


def radius(window: Triple) -> Triple:
    return triple(np.floor_divide(window, 2))
