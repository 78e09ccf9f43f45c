"""The strokes file: what was painted on which images, as versioned, validated JSON."""

import json
import math
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pydantic
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from napari_texseg.io.atomic import replacing
from napari_texseg.pipeline.limits import MAX_CLASS_ID
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Colour
from napari_texseg.stages.settings import Settings

SUFFIX = ".texstrokes"

_MOST_BYTES = 256 * 2**20
_MOST_PIXELS = 2**33  # of the Labels layers that one file makes

ClassId = Annotated[int, Field(ge=1, le=MAX_CLASS_ID)]


class Paint(Settings, frozen=True):
    """A Labels layer on the image's pixels."""

    shape: tuple[PositiveInt, ...] = Field(min_length=2, max_length=8)  # without the channels
    runs: tuple[tuple[NonNegativeInt, PositiveInt, ClassId], ...]  # flat start, length, class

    @classmethod
    def of(cls, strokes: Strokes, shape: tuple[int, ...]) -> Self:
        positions, labels = strokes.positions, strokes.labels
        apart = (np.diff(positions, prepend=-2) != 1) | (np.diff(labels, prepend=0) != 0)
        starts = np.flatnonzero(apart)
        runs = np.c_[positions[starts], np.diff(starts, append=len(positions)), labels[starts]]
        return cls(shape=shape, runs=runs.tolist())

    def labels(self) -> np.ndarray:
        largest = max((label for *_, label in self.runs), default=0)
        labels = np.zeros(math.prod(self.shape), np.min_scalar_type(largest))
        for start, length, label in self.runs:
            labels[start : start + length] = label
        return labels.reshape(self.shape)

    @pydantic.model_validator(mode="after")
    def _check_runs(self) -> Self:
        end = 0
        for start, length, _ in self.runs:
            if start < end or (end := start + length) > math.prod(self.shape):
                raise ValueError("the runs must be in order and lie within the image")
        return self


class Outline(Settings, frozen=True):
    """One shape, in pixels along the image's last axes."""

    kind: Literal["rectangle", "ellipse", "polygon", "line", "path"]
    vertices: tuple[tuple[float, ...], ...] = Field(min_length=2)
    width: float = Field(ge=0)
    label: ClassId


class PaintedImage(Settings, frozen=True):
    name: str
    path: str | None = None  # from the strokes file's folder, with forward slashes
    shape: tuple[PositiveInt, ...]  # of the layer
    axes: str = Field(pattern="^[TC]*Z?C?YC?XC?$")
    pixel_size: tuple[PositiveFloat, ...] | None = None
    unit: str | None = None
    level: NonNegativeInt = 0
    channels: tuple[str, ...] = ()  # the names of further layers
    paint: Paint | None = None
    outlines: tuple[Outline, ...] = ()  # the top one last


class StrokesFile(Settings, frozen=True):
    format: Literal["napari-texseg strokes"]
    version: Literal[1]
    names: dict[ClassId, str]
    colours: dict[ClassId, Colour]
    images: tuple[PaintedImage, ...] = Field(min_length=1)

    @pydantic.model_validator(mode="after")
    def _check_size(self) -> Self:
        if sum(math.prod(each.paint.shape) for each in self.images if each.paint) > _MOST_PIXELS:
            raise ValueError(f"the painted images may have {_MOST_PIXELS:,} pixels in all")
        return self


def write_strokes(
    path: Path, images: list[PaintedImage], names: dict[int, str], colours: dict[int, str]
) -> None:
    content = StrokesFile(
        format="napari-texseg strokes", version=1, names=names, colours=colours, images=images
    )
    with replacing(path) as scratch:
        scratch.write_text(content.model_dump_json() + "\n", encoding="utf-8")


def read_strokes(path: Path) -> StrokesFile:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path.name} is over the {_MOST_BYTES >> 20} MB that strokes may take.")
    try:
        return StrokesFile.model_validate(json.loads(path.read_bytes()))
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        causes = {
            "format": "is JSON, but it holds no texseg strokes",
            "version": "is of a version that this napari-texseg cannot read, so upgrade it",
        }
        cause = causes.get(where, f"is damaged at {where or 'its top'}: {problem['msg']}")
        raise ValueError(f"{path.name} {cause}.") from error
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path.name} is truncated, or is not a texseg strokes file.") from error
