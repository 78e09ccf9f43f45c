"""Measures of every window's symmetric co-occurrence matrix, without building the matrices.

Most are means over the window's pairs. The others follow a histogram as the window slides.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import xlogy

from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.filters import Of, box_mean
from napari_texseg.stages.threads import kernel

Measure = Literal[
    "contrast",
    "dissimilarity",
    "homogeneity",
    "ASM",
    "energy",
    "entropy",
    "correlation",
    "mean",
    "variance",
]


class Cooccurrence:
    """The pairs of pixels a `step` (down, across) apart, in each window that fits in `grey`."""

    def __init__(self, grey: Bytes, levels: int, window: int, step: tuple[int, int]) -> None:
        (dy, dx), (_, height, width) = step, grey.shape
        first = grey[:, : height - dy, max(-dx, 0) : width - max(dx, 0)]
        second = grey[:, dy:, max(dx, 0) : width - max(-dx, 0)]
        self._lower = np.minimum(first, second)
        self._gap = np.maximum(first, second) - self._lower
        self._levels, self._window = levels, (window - dy, window - abs(dx))
        self._shape = (len(grey), height - window + 1, width - window + 1)

    def measure(self, name: Measure) -> np.ndarray:
        match name:
            case "contrast":
                return self._contrast
            case "dissimilarity":
                return self._mean(self._gap.astype(np.float32))
            case "homogeneity":
                return self._mean(1 / (1 + np.square(self._gap, dtype=np.float32)))
            case "ASM":
                return self._histogram_measures[0]
            case "energy":
                return np.sqrt(self._histogram_measures[0])
            case "entropy":
                return self._histogram_measures[1]
            case "mean":
                return self._level
            case "variance":
                return self._variance
            case "correlation":
                # A flat window has neither contrast nor variance, and counts as correlated.
                return 1 - self._contrast / np.maximum(2 * self._variance, 1e-9)

    def _mean(self, values: Floats, of: Of = Of.VALUES) -> np.ndarray:
        means = box_mean(values, (1, *self._window), of=of, dtype=np.float64)
        top, left = (size // 2 for size in self._window)
        return means[:, top : top + self._shape[1], left : left + self._shape[2]]

    @cached_property
    def _middles(self) -> Floats:
        return self._lower + np.float32(0.5) * self._gap

    @cached_property
    def _contrast(self) -> np.ndarray:
        return self._mean(self._gap.astype(np.float32), Of.SQUARES)

    @cached_property
    def _level(self) -> np.ndarray:
        return self._mean(self._middles)

    @cached_property
    def _variance(self) -> np.ndarray:
        squares = self._mean(self._middles, Of.SQUARES) + self._contrast / 4
        return np.maximum(squares - self._level**2, 0)

    @cached_property
    def _histogram_measures(self) -> Floats:
        """The angular second moment and the entropy."""
        pairs = self._window[0] * self._window[1]
        # Unequal levels fill two entries of the matrix, and equal ones fill one twice as fast.
        shares = np.arange(pairs + 1) / pairs
        terms = [
            entries * np.stack([share**2, -xlogy(share, share)], axis=1)
            for entries, share in ((2, shares / 2), (1, shares))
        ]
        gains = np.diff(np.concatenate(terms), axis=0)
        empty = np.zeros(self._levels**2, np.uint32)
        empty[: self._levels] = pairs + 1  # equal levels count in the table's second half
        bins = self._gap * np.uint16(self._levels) + self._lower
        out = np.empty((2, *self._shape), np.float32)
        _slide(np.ascontiguousarray(bins.transpose(0, 2, 1)), empty, gains, *self._window, out)
        return out


@kernel
def _slide(
    columns: np.ndarray, empty: np.ndarray, gains: np.ndarray, tall: int, wide: int, out: Floats
) -> None:
    """Sum two functions of each window's bin counts, given what each further count `gains`."""
    counts, one, width = empty.copy(), np.uint32(1), out.shape[3]
    for z, y in np.ndindex(out.shape[1:3]):
        first = second = 0.0
        for x in range(width + 2 * wide - 1):  # it ends with the histogram empty again
            if x >= wide:
                for row in range(np.uintp(y), np.uintp(y + tall)):
                    code = columns[z, x - wide, row]
                    count = np.uint32(counts[code] - one)
                    counts[code] = count
                    first, second = first - gains[count, 0], second - gains[count, 1]
            if x < width + wide - 1:
                for row in range(np.uintp(y), np.uintp(y + tall)):
                    code = columns[z, x, row]
                    count = counts[code]
                    counts[code] = count + one
                    first, second = first + gains[count, 0], second + gains[count, 1]
                if x >= wide - 1:
                    out[0, z, y, x - wide + 1], out[1, z, y, x - wide + 1] = first, second
