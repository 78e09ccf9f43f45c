"""What stages are trained on: painted windows, and the feature vectors under the paint."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from napari_texseg.stages.block import Block, Bytes, Floats
from napari_texseg.stages.cells import coverage, margins

if TYPE_CHECKING:
    from napari_texseg.stages.features import Features

_COLUMNS = ("values", "classes", "examples", "cells", "gaps")


class Example(Protocol):
    """A training image, or a window of a large one."""

    @property
    def image(self) -> Block: ...

    @property
    def painted(self) -> Bytes:
        """(z, y, x): 0 where nothing is painted, else 1 + the index of the class."""

    def features(self, family: Features) -> Block:
        """The family's planes for `image`, remembered between calls."""


@dataclass(frozen=True)
class Samples:
    """Feature vectors of known class, one for each painted cell."""

    ids: tuple[int, ...]  # the classes' label values, ascending
    values: Floats  # (n, features)
    classes: NDArray[np.intp]  # (n,) indices into `ids`
    examples: NDArray[np.intp]  # (n,) the image that each came from
    cells: NDArray[np.intp]  # (n, 3) where in its image, on the features' grid
    names: tuple[str, ...] = ()  # of the features, if they are known
    overall: np.ndarray | None = None  # (images, 2, features): whole images' means and spreads
    gaps: np.ndarray | None = None  # (n,) how many cells from the paint, if not all are under it

    @classmethod
    def under(
        cls,
        painted: Bytes,
        features: Block,
        ids: tuple[int, ...],
        most: int,
        example: int = 0,
        *,
        widen: bool = False,
    ) -> Self:
        """Sample the valid painted cells, evenly thinned to at most `most` of each class.

        `widen` takes in the cells beside broad strokes too, if a cell is more than a pixel.
        """
        if features.cell == (1, 1, 1):
            cells = np.flatnonzero((painted != 0) & features.valid)
            owners = painted.ravel()[cells]
            groups = [cells[owners == index + 1] for index in range(len(ids))]
        else:
            cover = coverage(painted, features.cell, len(ids))
            rings = margins(cover) if widen else (cover > 0).view(np.uint8)
            groups = [np.flatnonzero((ring > 0) & features.valid) for ring in rings]
        groups = [thinned(group, most) for group in groups]
        found = cls.at(groups, features, ids, example)
        if widen and features.cell != (1, 1, 1):
            gaps = rings.reshape(len(ids), -1)[found.classes, np.concatenate(groups)] - 1
            return replace(found, gaps=gaps)
        return found

    @classmethod
    def at(
        cls, groups: list[np.ndarray], features: Block, ids: tuple[int, ...], example: int
    ) -> Self:
        """Sample a group of cells, by flat index, for each class."""
        chosen = np.concatenate(groups)
        origin = np.floor_divide(features.origin, features.cell)
        return cls(
            ids,
            features.data.reshape(len(features.data), -1).take(chosen, axis=1).T.copy(),
            np.repeat(np.arange(len(ids)), [len(group) for group in groups]),
            np.full(len(chosen), example),
            np.stack(np.unravel_index(chosen, features.shape), axis=1) + origin,
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = {name: [getattr(part, name) for part in parts] for name in _COLUMNS}
        joined: dict[str, Any] = {
            name: None if any(each is None for each in column) else np.concatenate(column)
            for name, column in columns.items()
        }
        return replace(parts[0], **joined)

    def where(self, keep: np.ndarray) -> Self:
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return replace(self, **{n: each[keep] for n, each in columns.items() if each is not None})

    def within(self, gap: int | np.ndarray) -> Self:
        """The samples at most so many cells from the paint."""
        return self if self.gaps is None else self.where(self.gaps <= gap)

    def breadths(self) -> np.ndarray:
        """Each class's cells beside the paint per cell under it: 0.3, or 0 for a fine brush."""
        gaps = np.zeros_like(self.classes) if self.gaps is None else self.gaps
        under, beside = (np.bincount(self.classes, gaps == gap) for gap in (0, 1))
        return np.asarray(beside / np.maximum(under, 1))

    def projected(self, matrix: np.ndarray) -> Self:
        values = (self.values @ matrix.T).astype(np.float32)
        return replace(self, values=values, names=(), overall=None)


def thinned(cells: np.ndarray, most: int) -> np.ndarray:
    if len(cells) <= most:
        return cells
    return cells[np.linspace(0, len(cells) - 1, most).astype(np.intp)]
