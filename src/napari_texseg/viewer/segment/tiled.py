"""A result that fills in tile by tile, as an array that napari can show at any moment."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

_BUDGET = 2**29  # bytes
_COARSEST = 1024  # pixels along the longer side of a pyramid's last level


@dataclass(eq=False)
class Pieces:
    """Boxes of an array. Later ones cover earlier ones, and the earliest are forgotten first."""

    shape: tuple[int, ...]
    dtype: np.dtype
    compute: Callable[[], np.ndarray]  # the whole array
    boxes: dict[Hashable, tuple[tuple[slice, ...], np.ndarray]] = field(default_factory=dict)

    def put(self, key: Hashable, index: tuple[slice, ...], values: np.ndarray) -> None:
        self.boxes.pop(key, None)
        self.boxes[key] = index, values.reshape([part.stop - part.start for part in index])
        size = sum(values.nbytes for _, values in self.boxes.values())
        while size > _BUDGET and len(self.boxes) > 1:
            size -= self.boxes.pop(next(iter(self.boxes)))[1].nbytes

    def keep(self, keys: Collection[Hashable]) -> None:
        self.boxes = {key: box for key, box in self.boxes.items() if key in keys}

    def read(self, spans: list[range] | None = None) -> np.ndarray:
        """The values at these ascending indices along each axis, and 0 where none are known."""
        spans = spans or [range(size) for size in self.shape]
        out = np.zeros([len(span) for span in spans], self.dtype)
        for index, values in list(self.boxes.values()):
            there, here = zip(*map(_overlap, spans, index), strict=True)
            out[there] = values[here]
        return out


@dataclass(frozen=True, eq=False)
class Tiled:
    """Every `step`th pixel of the pieces' planes.

    Slicing it, as napari does, never waits. Converting it, as saving does, gives the whole result.
    """

    pieces: Pieces
    step: int = 1

    @classmethod
    def pyramid(cls, pieces: Pieces) -> list[Self]:
        levels = [cls(pieces)]
        while max(levels[-1].shape[-2:]) > _COARSEST:
            levels.append(cls(pieces, 2 * levels[-1].step))
        return levels

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self._spans))

    @property
    def dtype(self) -> np.dtype:
        return self.pieces.dtype

    @property
    def ndim(self) -> int:
        return len(self.pieces.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def __getitem__(self, index: Any) -> np.ndarray:
        index = index if isinstance(index, tuple) else (index,)
        index = (*index, *[slice(None)] * (self.ndim - len(index)))
        picked = [span[at] for span, at in zip(self._spans, index, strict=True)]
        spans = [at if isinstance(at, range) else range(at, at + 1) for at in picked]
        single = tuple(slice(None) if isinstance(at, range) else 0 for at in picked)
        return self.pieces.read(spans)[single]

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        whole = self.pieces.compute().reshape(self.pieces.shape) if self.step == 1 else self[:]
        return np.asarray(whole, dtype)

    @property
    def _spans(self) -> list[range]:
        *others, rows, columns = self.pieces.shape
        return [*map(range, others), range(0, rows, self.step), range(0, columns, self.step)]


def _overlap(span: range, part: slice) -> tuple[slice, slice]:
    """Where in a span of indices a box lies, and where in the box those indices lie."""
    first, last = (max(-((span.start - end) // span.step), 0) for end in (part.start, part.stop))
    shared = span[first:last]
    if not shared:
        return slice(0), slice(0)
    return slice(first, last), slice(shared[0] - part.start, shared[-1] - part.start + 1, span.step)
