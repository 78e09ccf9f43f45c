"""What the user leaves with. Each is of the strokes as they now are, and of the whole image."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from napari_texseg.io.colours import class_colour
from napari_texseg.io.image_file import Axis
from napari_texseg.io.images import write_labels
from napari_texseg.io.tables import write_csv
from napari_texseg.pipeline.lazy import lazy_labels
from napari_texseg.viewer.outputs import show_labels
from napari_texseg.viewer.segment.display import Display
from napari_texseg.viewer.segment.measures import Row, Scale, area_rows, separate_regions
from napari_texseg.viewer.segment.session import Errand, Session, Work

REGIONS = "regions"

_MOST_PIXELS = 2**28  # that are split into regions, or written as one TIFF


def save_model(session: Session, path: Path) -> None:
    def save(_: Display) -> None:
        if model := session.model:
            model.save(path)

    _write(session, path, save)


def export_areas(session: Session, path: Path) -> None:
    subject, name = session.subject, session.subject.image.name

    def work(display: Display) -> Work:
        scale = Scale.of(subject, display.result)
        return _call(write_csv, path, area_rows(name, display.result, scale, session.classes))

    session.segment(errand=Errand("Saving…", work, lambda _: f"Saved {path.name}."))


def export_labels(session: Session, path: Path) -> None:
    """A TIFF or an OME-Zarr, with the class colours and the pixel size."""
    if path.suffix.lower() != ".zarr":
        _check_size(session, "one TIFF. End the name in .zarr")

    def save(display: Display) -> None:
        job, labels = display.result.job, display.labels()
        source, ids = job.source, job.model.classes
        steps = source.pixel_size or (None,) * source.spatial_dims
        spatial = zip("zyx"[-len(steps) :], steps, strict=True)
        leading = "t" if len(source.shape) == 3 else "tz"
        axes = [
            *map(Axis, leading[: len(source.leading)]),
            *(Axis(name, step, (step and source.unit) or None) for name, step in spatial),
        ]
        colours = {label: session.classes.colour(label) for label in ids}
        whole = lazy_labels(job) if labels is None else labels
        write_labels(path, whole, axes, colours, session.classes.names)

    _write(session, path, save)


def show_regions(session: Session, least: float, path: Path | None = None) -> None:
    """Add a layer of separate regions with their measurements, and write those to `path`."""
    _check_size(session, "splitting into regions. Crop it, or choose a coarser level")
    subject = session.subject

    def measured(display: Display, scale: Scale) -> Work:
        labels = display.labels()
        labels = display.result.job.labels() if labels is None else labels
        numbered, rows = yield from separate_regions(labels, scale, session.classes, least)
        if not rows:
            raise ValueError("No region is that large. Lower the smallest area.")
        if path:
            write_csv(path, rows)
        return display, numbered, rows

    def show(outcome: tuple[Display, np.ndarray, list[Row]]) -> str:
        display, numbered, rows = outcome
        numbers = range(1, len(rows) + 1)
        colours = {number: class_colour(number) for number in numbers}
        layer = show_labels(session.viewer, REGIONS, numbered, display.placement, colours)
        layer.features = {"index": numbers} | {key: [row[key] for row in rows] for key in rows[0]}
        saved = f"Saved {path.name}." if path else "Point at one to see its measurements."
        return f"Regions found: {len(rows)}. {saved}"

    errand = Errand("Measuring…", lambda at: measured(at, Scale.of(subject, at.result)), show)
    session.segment(errand=errand)


def _write(session: Session, path: Path, save: Callable[[Display], None]) -> None:
    errand = Errand(
        "Saving…", lambda display: _call(save, display), lambda _: f"Saved {path.name}."
    )
    session.segment(whole=False, errand=errand)


def _call(function: Callable[..., None], *arguments: object) -> Work:
    yield
    function(*arguments)


def _check_size(session: Session, purpose: str) -> None:
    if math.prod(session.subject.snapshot(session.cache).source.shape) > _MOST_PIXELS:
        raise ValueError(f"This image has over {_MOST_PIXELS:,} pixels, too many for {purpose}.")
