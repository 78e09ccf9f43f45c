"""Labels against the truth."""

import collections
from dataclasses import dataclass
from typing import Self

import numpy as np
from dask.array.core import normalize_chunks, slices_from_chunks
from scipy.optimize import linear_sum_assignment

from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.pipeline.source import Array, load

_BLOCK = 2**22  # pixels that are read at once


@dataclass(frozen=True)
class Score:
    """How many pixels have each pair of a true class and a label."""

    counts: collections.Counter[tuple[int, int]]

    @classmethod
    def of(cls, labels: Array, truth: Array, strokes: Array = None) -> Self:
        """Pixels that are 0 in the truth, or painted in the strokes, are not scored."""
        arrays = [labels, truth] if strokes is None else [labels, truth, strokes]
        shape = tuple(n for n in labels.shape if n > 1)
        for array in arrays:
            if tuple(n for n in array.shape if n > 1) != shape:
                raise ValueError(f"The shapes differ: {labels.shape} and {array.shape}.")
        counts: collections.Counter[tuple[int, int]] = collections.Counter()
        for index in slices_from_chunks(normalize_chunks("auto", shape, _BLOCK, np.uint8)):
            found, true, *painted = (_block(array, index) for array in arrays)
            scored = (true != 0) & (painted[0] == 0) if painted else true != 0
            codes = true[scored].astype(np.uint64) << np.uint64(32) | found[scored]
            for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
                counts[divmod(int(code), 2**32)] += int(count)
            if any(len(set(ids) - {0}) > MAX_CLASSES for ids in zip(*counts, strict=True)):
                raise ValueError(f"There are more than {MAX_CLASSES} classes: not a label image?")
        if not counts:
            raise ValueError("There is nothing to score: the truth is 0 wherever it is unpainted.")
        return cls(counts)

    def matched(self) -> Self:
        """With the clusters renamed, one to one, to the classes that they overlap most."""
        classes, clusters = (sorted(set(ids) - {0}) for ids in zip(*self.counts, strict=True))
        overlaps = [[self.counts[true, found] for found in clusters] for true in classes]
        rows, columns = linear_sum_assignment(np.array(overlaps), maximize=True)
        names = {clusters[column]: classes[row] for row, column in zip(rows, columns, strict=True)}
        counts: collections.Counter[tuple[int, int]] = collections.Counter()
        for (true, found), count in self.counts.items():
            counts[true, names.get(found, 0)] += count
        return type(self)(counts)

    @property
    def wrong(self) -> float:
        """The share of the scored pixels."""
        right = sum(count for (true, found), count in self.counts.items() if true == found)
        return 1 - right / self.counts.total()

    @property
    def overlaps(self) -> dict[int, float]:
        """Each true class's intersection over union."""
        return {
            label: self.counts[label, label] / sum(n for p, n in self.counts.items() if label in p)
            for label in sorted({true for true, _ in self.counts})
        }


def _block(array: Array, index: tuple[slice, ...]) -> np.ndarray:
    """`index` leaves out the axes of length 1."""
    parts = iter(index)
    values = load(array[tuple(next(parts) if n > 1 else slice(None) for n in array.shape)])
    if values.min() < 0 or (values.dtype.kind == "f" and (values % 1 != 0).any()):
        raise ValueError("Labels must be whole numbers, and none may be negative.")
    return values.ravel().astype(np.uint32)
