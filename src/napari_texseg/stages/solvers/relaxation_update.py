"""One relaxation update (Hsiao 1987, equations 4.9 to 4.10 and 4.15 to 4.17).

Only the pixels to be updated are touched: runs of them are gathered into batches that fit the
cache, so the work is in proportion to their number and still vectorises.
"""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.block import Floats, Mask
from napari_texseg.stages.solvers.lattice import Lattice
from napari_texseg.stages.threads import kernel, spread

_BATCH = 256
_NEGLIGIBLE = np.float32(1e-24)  # products of smaller probabilities are subnormal, and slow


class Batches(NamedTuple):
    runs: np.ndarray  # (runs, 3): start on the lattice, start in the batch, length
    bounds: np.ndarray  # each batch's first run, and then the number of runs


def batches_of(pixels: Mask) -> Batches:
    index = np.flatnonzero(pixels)
    opens = np.diff(index, prepend=-2) != 1
    opens[::_BATCH] = True
    first = np.flatnonzero(opens)
    runs = np.stack([index[first], first % _BATCH, np.diff(first, append=len(index))], axis=1)
    return Batches(runs, np.append(np.flatnonzero(runs[:, 1] == 0), len(runs)))


def update(
    field: Floats, out: Floats, batches: Batches, lattice: Lattice, compatible: Floats, peleg: bool
) -> None:
    """Write the next probabilities of the batches' pixels to `out`."""

    def work(start: int, stop: int) -> None:
        runs, bounds = batches.runs, batches.bounds[start : stop + 1]
        _update(field, out, runs, bounds, lattice.offsets, lattice.weights, compatible, peleg)

    spread(work, len(batches.bounds) - 1, 128)


@kernel
def _update(
    field: Floats,
    out: Floats,
    runs: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    weights: Floats,
    compatible: Floats,
    peleg: bool,
) -> None:
    classes = len(field)
    own = np.ones((classes, _BATCH), np.float32)
    theirs, support, gain = own.copy(), own.copy(), own.copy()
    scale = np.empty(_BATCH, np.float32)
    for batch in range(len(bounds) - 1):
        members = runs[bounds[batch] : bounds[batch + 1]]
        _gather(field, members, 0, own)
        gain[:] = 0 if peleg else 1
        for neighbour in range(len(offsets)):
            _gather(field, members, offsets[neighbour], theirs)
            _mix(compatible[neighbour], theirs, support)
            if peleg:
                _normaliser(own, support, weights[neighbour], scale)
            else:
                scale[:] = weights[neighbour]
            for k in range(classes):
                for x in range(_BATCH):
                    gain[k, x] += support[k, x] * scale[x]
        _normaliser(own, gain, np.float32(1), scale)
        for k in range(classes):
            for x in range(_BATCH):
                value = own[k, x] * gain[k, x] * scale[x]
                own[k, x] = value if value > _NEGLIGIBLE else np.float32(0)
            for run in range(len(members)):
                _copy(own, k, members[run, 1], out, members[run, 0], members[run, 2])


@kernel
def _gather(field: Floats, runs: np.ndarray, offset: int, batch: Floats) -> None:
    for k in range(len(field)):
        for run in range(len(runs)):
            _copy(field, k, runs[run, 0] + offset, batch, runs[run, 1], runs[run, 2])


@kernel
def _copy(source: Floats, k: int, start: int, target: Floats, at: int, length: int) -> None:
    # Unsigned indices spare the check for negative ones, which stops vectorisation.
    for x in range(length):
        target[k, np.uintp(at + x)] = source[k, np.uintp(start + x)]


@kernel
def _mix(matrix: Floats, values: Floats, out: Floats) -> None:
    classes = len(matrix)
    for k in range(classes):
        for x in range(_BATCH):
            out[k, x] = matrix[k, 0] * values[0, x] if classes % 2 else np.float32(0)
        for j in range(classes % 2, classes, 2):
            first, second = matrix[k, j], matrix[k, j + 1]
            for x in range(_BATCH):
                out[k, x] += first * values[j, x] + second * values[j + 1, x]


@kernel
def _normaliser(own: Floats, factors: Floats, weight: np.float32, scale: Floats) -> None:
    """What makes each pixel's `own * factors` sum to `weight`."""
    scale[:] = _NEGLIGIBLE
    for k in range(len(own)):
        for x in range(_BATCH):
            scale[x] += own[k, x] * factors[k, x]
    for x in range(_BATCH):
        scale[x] = weight / scale[x]
