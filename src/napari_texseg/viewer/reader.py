"""Lets a model or a strokes file be dropped on napari."""

from collections.abc import Callable
from pathlib import Path

import napari

from napari_texseg.io import model_file, strokes_file

_DOCK = "napari_texseg.widgets.segment.dock"

Reader = Callable[[str], list[tuple[None]]]


def get_reader(path: str | list[str]) -> Reader | None:
    suffixes = model_file.SUFFIX, strokes_file.SUFFIX
    return _read if isinstance(path, str) and Path(path).suffix.lower() in suffixes else None


def _read(path: str) -> list[tuple[None]]:
    """Hand the file to the Segment dock, and tell napari that there are no layers to add."""
    if (viewer := napari.current_viewer()) is None:
        raise ValueError("This file opens in a napari window. In a script, use napari_texseg.load.")
    # napari names a dock by how it was opened, so asking for it again could add a second.
    docks = viewer.window.dock_widgets.values()
    dock = next((each for each in docks if type(each).__module__ == _DOCK), None)
    dock = dock or viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")[1]
    dock.parent().show()
    dock.parent().raise_()
    dock.open(path)
    return [(None,)]
