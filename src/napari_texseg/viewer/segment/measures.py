"""A result in numbers: the classes' areas, and their separate regions."""

import math
from collections.abc import Generator
from typing import Any, NamedTuple, Self

import numpy as np
from skimage import measure

from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.subject import Subject
from napari_texseg.viewer.segment.work import Result

Row = dict[str, object]


class Scale(NamedTuple):
    """The size of a result's pixels."""

    sizes: tuple[float, ...]  # along each spatial axis
    area: float  # or volume
    length_unit: str

    @classmethod
    def of(cls, subject: Subject, result: Result) -> Self:
        steps, unit = subject.pixel_steps(result.target, result.job.source.spatial_dims)
        sizes = np.linalg.norm(steps, axis=0)
        unit = unit or ("px" if np.allclose(sizes, 1) else "units")
        return cls(tuple(sizes.tolist()), _rounded(abs(np.linalg.det(steps))), unit)

    @property
    def unit(self) -> str:
        """Of areas or volumes."""
        return "px" if self.length_unit == "px" else self.length_unit + "²³"[len(self.sizes) - 2]


def class_pixels(result: Result) -> np.ndarray:
    """(planes, classes): the pixels of each class in the finished tiles."""
    pixels = np.zeros((len(result.job.source.planes), len(result.job.model.classes)), np.int64)
    for tile, counts in result.counts.items():
        pixels[tile.plane] += counts
    return pixels


def area_rows(image: str, result: Result, scale: Scale, classes: Classes) -> list[Row]:
    """A row for each class of each plane, with the columns of a batch's table."""
    return [
        {
            "file": image,
            "plane": plane,
            "class": label,
            "name": classes.name(label),
            "pixels": count,
            "area": _rounded(count * scale.area),
            "unit": scale.unit,
            "share": _rounded(count / sum(counts)) if any(counts) else None,
        }
        for plane, counts in enumerate(class_pixels(result).tolist())
        for label, count in zip(result.job.model.classes, counts, strict=True)
    ]


def separate_regions(
    labels: np.ndarray, scale: Scale, classes: Classes, least: float
) -> Generator[Progress, None, tuple[np.ndarray, list[Row]]]:
    """Number the connected regions whose area is at `least` that, and measure each."""
    planes = labels.reshape(-1, *labels.shape[-len(scale.sizes) :])
    numbered, rows = np.zeros(planes.shape, np.uint32), list[Row]()
    for plane, classed in enumerate(planes):
        yield Progress("Measuring regions…", plane, len(planes) * (len(planes) > 1))
        parts = measure.label(classed)
        kept = np.bincount(parts.ravel()) * scale.area >= least * (1 - 1e-9)
        kept[0] = False
        numbered[plane] = ((len(rows) + np.cumsum(kept)) * kept).astype(np.uint32)[parts]
        for region in measure.regionprops(numbered[plane], spacing=scale.sizes):
            label = int(classed[region.slice][region.image][0])
            row: Row = {"region": region.label, "plane": plane, "class": label}
            rows.append(row | {"name": classes.name(label)} | _measured(region, classed, scale))
    return numbered.reshape(labels.shape), rows


def _measured(region: Any, plane: np.ndarray, scale: Scale) -> Row:
    dims, area = plane.ndim, region.num_pixels * scale.area
    ball = math.pi / 4 if dims == 2 else math.pi / 6
    ends = zip(region.slice, plane.shape, strict=True)
    return {
        "pixels": int(region.num_pixels),
        "area": _rounded(area),
        "unit": scale.unit,
        "equivalent_diameter": _rounded((area / ball) ** (1 / dims)),
        "major_axis": _rounded(region.axis_major_length),
        "minor_axis": _rounded(region.axis_minor_length),
        **dict(zip("zyx"[-dims:], map(_rounded, region.centroid), strict=True)),
        "touches_edge": "yes" if any(at.start == 0 or at.stop == n for at, n in ends) else "no",
    }


def _rounded(value: float) -> float:
    return float(f"{value:.9g}")
