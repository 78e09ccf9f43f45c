"""`texseg demo`."""

from pathlib import Path
from typing import Annotated

import typer

from napari_texseg.cli.messages import plainly

_PLUGIN = "napari-texseg"


def demo(
    save: Annotated[
        Path | None,
        typer.Option(metavar="PNG", help="Write a picture of the result, and open no window."),
    ] = None,
    sample: Annotated[str, typer.Option(help="mosaic, shapes or tissue.")] = "mosaic",
) -> None:
    """Open napari on a sample, segmented from a few strokes."""
    with plainly():
        if save:
            _draw(sample, save)
        else:
            _show(sample)


def _draw(name: str, path: Path) -> None:
    import napari_texseg as ts
    from napari_texseg.api.inputs import read
    from napari_texseg.batch.overlay import Overlay
    from napari_texseg.io.atomic import replacing
    from napari_texseg.io.colours import class_colour

    if path.suffix.lower() != ".png":
        raise ValueError(f"The picture is a PNG, so end its name in .png, not {path.name}.")
    image, strokes, truth, channel_axis, names = ts.samples.load(name)
    labels = ts.segment(image, strokes, channel_axis=channel_axis)
    source, _ = read(image, None, channel_axis=channel_axis)
    overlay = Overlay(source, rgb=channel_axis is not None)
    overlay[tuple(slice(0, size) for size in labels.shape)] = labels
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        overlay.save(scratch, {label: class_colour(label) for label in names})
    wrong = "" if truth is None else f", {(labels != truth).mean():.1%} of pixels wrong"
    typer.echo(f"Wrote {path}: {len(names)} classes{wrong}.")


def _show(name: str) -> None:
    from napari_texseg import samples

    samples.load(name)  # a wrong name is refused before a window opens
    try:
        from qtpy.QtCore import QTimer
    except ImportError as error:
        raise ValueError(
            "napari needs Qt to open a window. Run `pip install pyqt6`, or use --save."
        ) from error
    import napari

    viewer = napari.Viewer(title="napari-texseg demo")
    viewer.open_sample(_PLUGIN, name)
    viewer.window.add_plugin_dock_widget(_PLUGIN, "Segment")
    QTimer.singleShot(0, viewer.fit_to_view)  # once the dock has taken its room
    napari.run()
