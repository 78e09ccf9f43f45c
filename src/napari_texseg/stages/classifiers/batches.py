"""Small matrices times batches of cells, within the fastest cache.

A batch is one flat array of rows `BATCH` long, so the compiler knows the distance between rows and
vectorises across them. At these sizes that is several times faster than BLAS.
"""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.block import Floats
from napari_texseg.stages.threads import kernel

BATCH = 128
CELLS_PER_TASK = 1 << 14


class View(NamedTuple):
    """Some planes of the features, each multiplied by a gain and then shifted."""

    planes: np.ndarray
    gains: Floats
    shifts: Floats

    @classmethod
    def of(
        cls, planes: np.ndarray, gains: np.ndarray | float = 1, shifts: np.ndarray | float = 0
    ) -> "View":
        gains, shifts = (np.full(len(planes), each, np.float32) for each in (gains, shifts))
        return cls(np.array(planes, np.intp), gains, shifts)

    def then(self, gains: np.ndarray | float, shifts: np.ndarray | float) -> "View":
        return self.of(self.planes, self.gains * gains, self.shifts * gains + shifts)

    def only(self, rows: np.ndarray) -> "View":
        return View(self.planes[rows], self.gains[rows], self.shifts[rows])


def in_fours(matrices: np.ndarray) -> Floats:
    """Matrices as `multiply` takes them: with zeros up to a multiple of 4 rows and columns."""
    *others, rows, columns = matrices.shape
    out = np.zeros((*others, rows + -rows % 4, columns + -columns % 4), np.float32)
    out[..., :rows, :columns] = matrices
    return out


@kernel
def batch_of(rows: int) -> Floats:
    """A batch of ones. It starts on a cache line, which makes `multiply` a third faster."""
    room = np.ones(rows * BATCH + 16, np.float32)
    start = 16 - np.int64(room.ctypes.data) % 64 // 4
    return room[start : start + rows * BATCH]


@kernel
def load(features: Floats, view: View, start: int, stop: int, batch: Floats) -> None:
    for row in range(len(view.planes)):
        values, out = features[view.planes[row], start:stop], batch[row * BATCH :]
        gain, shift = view.gains[row], view.shifts[row]
        for x in range(len(values)):
            out[x] = gain * values[x] + shift


@kernel
def multiply(matrix: Floats, batch: Floats, out: Floats) -> None:
    """Set a batch to a matrix times another, in blocks of 4x4. Blocks of zeros cost nothing."""
    out[:] = 0
    for i in range(0, matrix.shape[0], 4):
        sums = out[i * BATCH :]
        for j in range(0, matrix.shape[1], 4):
            a, b = _four(matrix, i, j), _four(matrix, i + 1, j)
            c, d = _four(matrix, i + 2, j), _four(matrix, i + 3, j)
            if _dot(a, a) + _dot(b, b) + _dot(c, c) + _dot(d, d) == 0:
                continue
            rows = batch[j * BATCH :]
            for x in range(min(len(rows), BATCH)):
                values = rows[x], rows[x + BATCH], rows[x + 2 * BATCH], rows[x + 3 * BATCH]
                sums[x] += _dot(a, values)
                sums[x + BATCH] += _dot(b, values)
                sums[x + 2 * BATCH] += _dot(c, values)
                sums[x + 3 * BATCH] += _dot(d, values)


@kernel
def add_squares(batch: Floats, rows: int, out: Floats) -> None:
    for row in range(rows):
        values = batch[row * BATCH :]
        for x in range(len(out)):
            out[x] += values[x] * values[x]


@kernel
def _four(matrix: Floats, i: int, j: int) -> tuple[np.float32, ...]:
    return matrix[i, j], matrix[i, j + 1], matrix[i, j + 2], matrix[i, j + 3]


@kernel
def _dot(a: tuple[np.float32, ...], b: tuple[np.float32, ...]) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
