"""Separable filters on (z, y, x) arrays, with mirrored borders."""

import functools
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import DTypeLike

from napari_texseg.stages.block import Floats, Triple, triple
from napari_texseg.stages.threads import kernel

_SLACK = 4  # lets a line divide into four stretches of one length


class Of(IntEnum):
    """What a box filter takes the mean of."""

    VALUES = 0
    SQUARES = 1
    MAGNITUDES = 2


@functools.lru_cache(64)
def mirrored(size: int, before: int, count: int) -> np.ndarray:
    """`count` indices from `-before` on, folded back into an axis of `size`. They are shared."""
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
    slices, rows, columns = (
        mirrored(n, size // 2, n + size - 1)
        for n, size in zip(values.shape, mask.shape, strict=True)
    )
    out = np.empty(values.shape, np.float32)
    _correlate_mask(
        np.ascontiguousarray(values), mask.astype(np.float32, order="C"), slices, rows, columns, out
    )
    return out


@kernel
def _correlate_mask(
    values: Floats,
    mask: Floats,
    slices: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    out: Floats,
) -> None:
    (deep, tall, wide), (depth, height, width) = mask.shape, values.shape
    # The mirrored rows under the mask. A new one takes the place of the one that it outlives.
    lines = np.empty((deep, tall, len(columns)), np.float32)
    flat, weights, starts = lines.ravel(), mask.ravel(), np.empty(mask.size, np.intp)
    for z in range(depth):
        for y in range(1 - tall, height):
            for dz in range(deep):
                line, row = lines[dz, (y - 1) % tall], values[slices[z + dz], rows[y + tall - 1]]
                for x in range(np.uintp(width)):
                    line[np.uintp(wide // 2) + x] = row[x]
                mirror_ends(line, columns, wide // 2, width)
            if y >= 0:
                for tap, (dz, dy, dx) in enumerate(np.ndindex(mask.shape)):
                    starts[tap] = (dz * tall + (y + dy) % tall) * len(columns) + dx
                weighted_sum(flat, 0, starts, weights, out[z, y])


def pad_for(values: np.ndarray, window: Triple) -> np.ndarray:
    """The values with mirrored borders, so that pixel `i`'s window starts at index `i`."""
    widths = [(size // 2, (size - 1) // 2) for size in window]
    return np.ascontiguousarray(np.pad(values, widths, "symmetric"))


@kernel
def weighted_sum(flat: Floats, base: int, starts: np.ndarray, weights: Floats, out: Floats) -> None:
    """Set `out[x]` to the sum of `weights * flat[base + starts + x]`, five terms to a pass."""
    if not len(starts):
        out[:] = 0
    for tap in range(0, len(starts), 5):
        a, p = _term(base, starts, weights, tap)
        b, q = _term(base, starts, weights, tap + 1)
        c, r = _term(base, starts, weights, tap + 2)
        d, s = _term(base, starts, weights, tap + 3)
        e, t = _term(base, starts, weights, tap + 4)
        # Unsigned indices spare the check for negative ones, which stops vectorisation.
        for x in range(np.uintp(len(out))):
            total = p * flat[a + x] + q * flat[b + x] + r * flat[c + x] + s * flat[d + x]
            total += t * flat[e + x]
            out[x] = out[x] + total if tap else total


@kernel
def _term(base: int, starts: np.ndarray, weights: Floats, tap: int) -> tuple[np.uintp, np.float32]:
    last = min(tap, len(starts) - 1)
    return np.uintp(base + starts[last]), weights[last] * np.float32(tap == last)


@kernel
def mirror_ends(line: np.ndarray, columns: np.ndarray, before: int, width: int) -> None:
    for x in range(before):
        line[x] = line[before + columns[x]]
    for x in range(before + width, len(columns)):
        line[x] = line[before + columns[x]]


def box_mean(
    values: np.ndarray,
    window: Triple,
    *,
    of: Of = Of.VALUES,
    full: bool = False,
    dtype: DTypeLike = np.float32,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """The mean in a moving window, at one cost whatever its size.

    Windows are centred on the pixels or, if `full`, are all those that touch the array, so that
    output `i` ends at pixel `i`. Sums are kept in float64.
    """
    if window[0] > 1:
        values, of = _along_z(values, window[0], of, full, dtype), Of.VALUES
    rows, columns, before, shape = _layout(values.shape, window, full)
    out = np.empty(shape, dtype) if out is None else out
    _box(np.ascontiguousarray(values), rows, columns, before, int(of), out)
    return out


def box_moments(values: Floats, window: Triple, *, full: bool = False) -> tuple[Floats, Floats]:
    """The mean and the variance in a moving window, exact even on data with a large offset."""
    first = second = np.ascontiguousarray(values)
    terms = (Of.VALUES, Of.SQUARES)
    if window[0] > 1:
        first, second = (_along_z(values, window[0], of, full, np.float64) for of in terms)
        terms = (Of.VALUES, Of.VALUES)
    rows, columns, before, shape = _layout(first.shape, window, full)
    means, variances = np.empty(shape, np.float32), np.empty(shape, np.float32)
    _moments(first, second, rows, columns, before, np.array(terms), means, variances)
    return means, variances


def _along_z(values: np.ndarray, size: int, of: Of, full: bool, dtype: DTypeLike) -> np.ndarray:
    stack = values.reshape(1, len(values), -1)
    means = box_mean(stack, (1, size, 1), of=of, full=full, dtype=dtype)
    return means.reshape(-1, *values.shape[1:])


def _layout(
    shape: tuple[int, ...], window: Triple, full: bool
) -> tuple[np.ndarray, np.ndarray, int, Triple]:
    """The rows and columns that the windows run over, how many are to the left, and the shape."""
    before = [size - 1 if full else size // 2 for size in window]
    height, width = (shape[axis] + full * (window[axis] - 1) for axis in (1, 2))
    rows = mirrored(shape[1], before[1], height + window[1] - 1)
    columns = mirrored(shape[2], before[2], width + window[2] - 1)
    return rows, columns, before[2], (shape[0], height, width)


@kernel
def _box(
    planes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    before: int,
    of: int,
    out: np.ndarray,
) -> None:
    depth, height, width = out.shape
    tall, wide = len(rows) - height + 1, len(columns) - width + 1
    line, spare = np.zeros(len(columns) + _SLACK), np.empty(width + _SLACK)
    share = 1 / (tall * wide)
    for z in range(depth):
        line[:] = 0
        for y in range(1 - tall, height):
            _move_down(line[before:], planes[z], rows, y, tall, of)
            if y >= 0:
                mirror_ends(line, columns, before, planes.shape[2])
                sums, row = _run_across(line, wide, width, spare), out[z, y]
                for x in range(width):
                    row[x] = sums[x] * share


@kernel
def _moments(
    first: np.ndarray,
    second: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    before: int,
    terms: np.ndarray,
    means: Floats,
    variances: Floats,
) -> None:
    """`_box` on the values and on their squares together, so that float64 never leaves a row."""
    depth, height, width = means.shape
    tall, wide = len(rows) - height + 1, len(columns) - width + 1
    lines, spare = np.zeros((2, len(columns) + _SLACK)), np.empty((2, width + _SLACK))
    share = 1 / (tall * wide)
    for z in range(depth):
        lines[:] = 0
        for y in range(1 - tall, height):
            _move_down(lines[0, before:], first[z], rows, y, tall, terms[0])
            _move_down(lines[1, before:], second[z], rows, y, tall, terms[1])
            if y >= 0:
                mirror_ends(lines[0], columns, before, first.shape[2])
                mirror_ends(lines[1], columns, before, first.shape[2])
                sums = _run_across(lines[0], wide, width, spare[0])
                squares = _run_across(lines[1], wide, width, spare[1])
                mean, variance = means[z, y], variances[z, y]
                for x in range(width):
                    mean[x] = sums[x] * share
                    variance[x] = max(squares[x] * share - (sums[x] * share) ** 2, 0)


@kernel
def _move_down(
    sums: np.ndarray, plane: np.ndarray, rows: np.ndarray, y: int, tall: int, of: int
) -> None:
    """Bring the columns' sums to output row `y`. Until row 0 they only fill."""
    entering, leaving = plane[rows[y + tall - 1]], plane[rows[max(y - 1, 0)]]
    for x in range(len(entering)):
        new, old = np.float64(entering[x]), np.float64(leaving[x]) if y > 0 else 0.0
        if of == Of.SQUARES:
            new, old = new * new, old * old
        elif of == Of.MAGNITUDES:
            new, old = abs(new), abs(old)
        sums[x] += new - old


@kernel
def _run_across(line: np.ndarray, wide: int, count: int, sums: np.ndarray) -> np.ndarray:
    """Running sums along a line, in four stretches at once: one would wait on each addition."""
    if wide == 1:
        return line
    one, reach = np.uintp((count + 3) // 4), np.uintp(wide)
    two, three = one + one, one + one + one
    a = b = c = d = 0.0
    for x in range(reach):
        a, b, c, d = a + line[x], b + line[x + one], c + line[x + two], d + line[x + three]
    for x in range(two + two):
        sums[x] = line[x + reach] - line[x]
    for x in range(one):
        a, sums[x] = a + sums[x], a
        b, sums[x + one] = b + sums[x + one], b
        c, sums[x + two] = c + sums[x + two], c
        d, sums[x + three] = d + sums[x + three], d
    return sums


def radius(window: Triple) -> Triple:
    return triple(np.floor_divide(window, 2))
