"""Lets a model or a strokes file be dropped on napari."""

from collections.abc import Callable
from pathlib import Path

import napari

from napari_texseg.io import model_file, strokes_file

Reader = Callable[[str], list[tuple[None]]]


def get_reader(path: str | list[str]) -> Reader | None:
    suffixes = model_file.SUFFIX, strokes_file.SUFFIX
    return _read if isinstance(path, str) and Path(path).suffix.lower() in suffixes else None


def _read(path: str) -> list[tuple[None]]:
    """Hand the file to the Segment dock, and tell napari that there are no layers to add."""
    if (viewer := napari.current_viewer()) is None:
        raise ValueError("This file opens in a napari window. In a script, use napari_texseg.load.")
    frame, dock = viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")
    frame.show()
    frame.raise_()
    dock.open(path)
    return [(None,)]
