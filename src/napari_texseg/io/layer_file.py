"""What a layer's TIFF says of its axes and pixel size. napari's own reader drops both."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from napari.layers import Image

    from napari_texseg.io.image_file import Axis

_SUFFIXES = (".tif", ".tiff", ".btf", ".svs")


def file_axes(layer: Image) -> tuple[Axis, ...]:
    """The axes of the file that a layer shows unchanged, without an RGB axis; or else none."""
    path = Path(layer.source.path or "")
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return ()
    shape, axes = _header(path, path.stat().st_mtime_ns)
    return axes[: layer.ndim] if shape == tuple(layer.data.shape) else ()


@functools.lru_cache(maxsize=256)
def _header(path: Path, version: int) -> tuple[tuple[int, ...], tuple[Axis, ...]]:
    from napari_texseg.io.images import read_image  # slow to load, and seldom needed

    try:
        file = read_image(path)
    except ValueError:  # another plugin read what we cannot
        return (), ()
    return tuple(file.data.shape), file.axes
