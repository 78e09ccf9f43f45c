"""One relaxation update (Hsiao 1987, equations 4.9 to 4.10 and 4.15 to 4.17).

A pixel with one class left can never change. Only the runs that hold any other are gathered, into
batches that fit the cache, so the work shrinks with their number and still vectorises.
"""

import numpy as np

from napari_texseg.stages.block import Bytes, Floats, Mask
from napari_texseg.stages.solvers.lattice import RUN, Lattice
from napari_texseg.stages.threads import kernel, spread

_BATCH = 512
_NEGLIGIBLE = np.float32(1e-24)  # products of smaller probabilities are subnormal, and slow
_TURNS = 2  # a run's last values must reach both of the fields that take turns


class Updater:
    """Takes probabilities (k, n) on a lattice from one iteration to the next."""

    def __init__(
        self, field: Floats, lattice: Lattice, coefficients: np.ndarray, peleg: bool
    ) -> None:
        self._field, self._spare, self._lattice, self._peleg = field, field.copy(), lattice, peleg
        if not peleg:
            coefficients = coefficients * lattice.weights[:, None, None]
        more = (0, -len(field) % 3)  # `_mix` works on blocks of three classes by three
        self._coefficients = np.pad(
            coefficients.astype(np.float32, order="C"), [(0, 0), more, more]
        )
        undecided = lattice.valid & ((field > 0).sum(axis=0, dtype=np.uint8) > 1)
        self._turns = np.uint8(_TURNS) * undecided.reshape(-1, RUN).any(axis=1)

    def step(self) -> Floats:
        lattice, runs = self._lattice, np.flatnonzero(self._turns)

        def work(start: int, stop: int) -> None:
            _update(
                self._field, self._spare, runs[start:stop], self._turns, lattice.valid,
                lattice.offsets, lattice.weights, self._coefficients, self._peleg,
            )  # fmt: skip

        spread(work, len(runs), 2**15 // RUN)
        self._field, self._spare = self._spare, self._field
        return self._field


@kernel
def _update(
    field: Floats,
    out: Floats,
    runs: np.ndarray,
    turns: Bytes,
    valid: Mask,
    offsets: np.ndarray,
    weights: Floats,
    coefficients: Floats,
    peleg: bool,
) -> None:
    classes, padded = len(field), coefficients.shape[2]
    theirs, support, gain = _rows(padded), _rows(padded), _rows(padded)
    own, scale = _rows(classes), _rows(1)[0]
    length = np.uintp(len(valid) // len(turns))  # a constant would be unrolled, not vectorised
    for first in range(0, len(runs), _BATCH // RUN):
        batch = runs[first : first + _BATCH // RUN]
        _gather(field, batch, length, np.intp(0), own)
        gain[:] = 0 if peleg else 1
        for neighbour in range(len(offsets)):
            _gather(field, batch, length, offsets[neighbour], theirs)
            _mix(coefficients[neighbour], theirs, support if peleg else gain, not peleg)
            if peleg:
                _normaliser(own, support, weights[neighbour], scale)
                for k in range(classes):
                    for x in range(_BATCH):
                        gain[k, x] += support[k, x] * scale[x]
        _normaliser(own, gain, np.float32(1), scale)
        left = support[0]
        left[:] = 0
        for k in range(classes):
            for x in range(_BATCH):
                value = own[k, x] * gain[k, x] * scale[x]
                own[k, x] = value if value > _NEGLIGIBLE else np.float32(0)
                left[x] += np.float32(value > _NEGLIGIBLE)
        for slot, run in enumerate(batch):
            source, target, undecided = np.uintp(slot) * length, np.uintp(run) * length, False
            for x in range(length):
                undecided |= valid[target + x] & (left[source + x] > 1)
            turns[run] = _TURNS if undecided else turns[run] - 1
            for k in range(classes):
                for x in range(length):
                    if valid[target + x]:
                        out[k, target + x] = own[k, source + x]


@kernel
def _rows(count: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    values = np.zeros(count * _BATCH + 16, np.float32)
    start = 16 - np.intp(values.ctypes.data) // 4 % 16
    return values[start : start + count * _BATCH].reshape(count, _BATCH)


@kernel
def _gather(
    field: Floats, runs: np.ndarray, length: np.uintp, offset: np.intp, batch: Floats
) -> None:
    # Unsigned indices spare the check for negative ones, which stops vectorisation.
    for k in range(len(field)):
        for slot in range(len(runs)):
            source, target = np.uintp(runs[slot] * RUN + offset), np.uintp(slot * RUN)
            for x in range(length):
                batch[k, target + x] = field[k, source + x]


@kernel
def _mix(matrix: Floats, values: Floats, out: Floats, add: bool) -> None:
    """Set `out` to `matrix @ values`, or add that to it."""
    for k in range(0, len(matrix), 3):
        for j in range(0, len(matrix), 3):
            kept = np.float32(add or j > 0)
            a, b, c = matrix[k, j], matrix[k, j + 1], matrix[k, j + 2]
            d, e, f = matrix[k + 1, j], matrix[k + 1, j + 1], matrix[k + 1, j + 2]
            g, h, i = matrix[k + 2, j], matrix[k + 2, j + 1], matrix[k + 2, j + 2]
            for x in range(_BATCH):
                p, q, r = values[j, x], values[j + 1, x], values[j + 2, x]
                out[k, x] = kept * out[k, x] + a * p + b * q + c * r
                out[k + 1, x] = kept * out[k + 1, x] + d * p + e * q + f * r
                out[k + 2, x] = kept * out[k + 2, x] + g * p + h * q + i * r


@kernel
def _normaliser(own: Floats, factors: Floats, weight: np.float32, scale: Floats) -> None:
    """What makes each pixel's `own * factors` sum to `weight`."""
    odd = len(own) % 2
    for x in range(_BATCH):
        scale[x] = _NEGLIGIBLE + np.float32(odd) * own[0, x] * factors[0, x]
    for k in range(odd, len(own), 2):
        for x in range(_BATCH):
            scale[x] += own[k, x] * factors[k, x] + own[k + 1, x] * factors[k + 1, x]
    for x in range(_BATCH):
        scale[x] = weight / scale[x]
