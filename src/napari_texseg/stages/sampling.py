"""Bounded, repeatable samples, for stages that learn something of the whole image."""

from collections.abc import Iterator, Sequence

import numpy as np

from napari_texseg.stages.block import Block, Floats, Mask
from napari_texseg.stages.examples import Example


def several(examples: Sequence[Example], most: int = 8) -> Iterator[Example]:
    """At most so many of the examples, evenly spread, one at a time."""
    return iter(examples[:: -(-len(examples) // most)])


def scattered(size: int, most: int) -> np.ndarray:
    """Ascending indices that are spread evenly, but cannot fall into step with a texture."""
    if size <= most:
        return np.arange(size)
    steps = np.arange(most)
    return np.asarray((steps + steps * 0.6180339887 % 1) * (size / most), np.intp)


def scattered_cells(valid: Mask, most: int = 2**15) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The z, y and x of at most so many valid cells."""
    picks = scattered(int(np.count_nonzero(valid)), most)
    z, y, x = np.unravel_index(picks if valid.all() else np.flatnonzero(valid)[picks], valid.shape)
    return z, y, x


def scattered_values(features: Block, most: int) -> Floats:
    """(planes, n): the values of at most so many valid cells."""
    return np.ascontiguousarray(features.data[:, *scattered_cells(features.valid, most)])


def overall(features: Block) -> np.ndarray:
    """(2, planes): each plane's mean over the valid cells, and its spread."""
    if not (count := np.count_nonzero(features.valid)):
        return np.zeros((2, len(features.data)))
    totals = np.einsum("fzyx,zyx->fzy", features.data, features.valid.astype(np.float32))
    spreads = scattered_values(features, 2048).std(axis=1)
    return np.stack([totals.sum(axis=(1, 2), dtype=float) / count, spreads])
