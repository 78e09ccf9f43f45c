"""What a batch reports, and its table of class areas."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from napari_texseg.stages.settings import Settings

_COLUMNS = (
    *("file", "plane", "class", "name", "pixels", "area", "unit"),
    *("share", "share_low", "share_high", "images", "doubt", "unlike_training", "labels", "note"),
)


class Started(NamedTuple):
    path: Path
    number: int  # from 1
    total: int


class Advanced(NamedTuple):
    path: Path
    done: int  # tiles
    total: int


class Result(Settings, frozen=True):
    """How one file went. One that failed has only its `error`."""

    path: Path
    error: str | None = None
    notes: tuple[str, ...] = ()
    outputs: dict[str, Path] = Field(default_factory=dict)  # by kind
    classes: tuple[int, ...] = ()
    pixels: tuple[tuple[int, ...], ...] = ()  # of each class, in each plane or volume
    pixel_area: float | None = None  # or a voxel's volume
    unit: str | None = None  # of that
    doubt: float | None = None  # from 0 to 1, for ranking the results of one model
    unlike: bool = False  # the training images
    reused: bool = False  # from an earlier run

    @property
    def shares(self) -> dict[int, float]:
        """Each class's share of the labelled pixels, if there are any."""
        totals = np.sum(self.pixels, axis=0)
        if not totals.any():
            return {}
        return dict(zip(self.classes, (totals / totals.sum()).tolist(), strict=True))


class Mean(NamedTuple):
    """A mean over images, with its 95% confidence interval if there are several."""

    share: float
    low: float | None
    high: float | None
    images: int


def mean_shares(results: Sequence[Result]) -> dict[int, Mean]:
    """By Student's t. Each file counts once, since its pixels and planes are not independent."""
    measured = [shares for result in results if (shares := result.shares)]
    count, means = len(measured), {}
    for label in sorted({label for shares in measured for label in shares}):
        values = np.array([shares.get(label, 0) for shares in measured])
        mean, low, high = float(values.mean()), None, None
        if count > 1:
            half = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count))
            low, high = max(mean - half, 0.0), min(mean + half, 1.0)
        means[label] = Mean(mean, low, high, count)
    return means


def table(results: Sequence[Result], names: dict[int, str], mean: bool) -> list[dict[str, object]]:
    """A row for each class of each plane of each file, and then for each class's `mean`."""
    rows = [row for result in results for row in _rows(result, names)]
    for label, (share, low, high, count) in mean_shares(results if mean else ()).items():
        interval = {"share": share, "share_low": low, "share_high": high, "images": count}
        rows.append({"file": "(mean)", "class": label, "name": names.get(label), **interval})
    return [{column: _rounded(row.get(column)) for column in _COLUMNS} for row in rows]


def _rows(result: Result, names: dict[int, str]) -> Iterator[dict[str, object]]:
    if result.error:
        yield {"file": str(result.path), "note": f"Failed: {result.error}"}
    for plane, counts in enumerate(result.pixels):
        for label, count in zip(result.classes, counts, strict=True):
            yield {
                "file": str(result.path),
                "plane": plane,
                "class": label,
                "name": names.get(label),
                "pixels": count,
                "area": result.pixel_area and count * result.pixel_area,
                "unit": result.unit,
                "share": count / sum(counts) if any(counts) else None,
                "doubt": None if result.doubt is None else round(result.doubt, 4),
                "unlike_training": "yes" if result.unlike else "no",
                "labels": result.outputs["labels"].name,
                "note": " ".join(result.notes),
            }


def _rounded(cell: object) -> object:
    return float(f"{cell:.9g}") if isinstance(cell, float) else cell
