"""OME-Zarr images. Versions 0.4 and 0.5 are read; 0.4, which more viewers open, is written."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from PIL.ImageColor import getrgb

from napari_texseg.io.image_file import Axis, ImageFile, plain_axes
from napari_texseg.io.units import LONG_NAMES

_TYPES = {"t": "time", "c": "channel", "z": "space", "y": "space", "x": "space"}
_PLANE_CHUNK = {"y": 512, "x": 512}
_VOLUME_CHUNK = {"z": 32, "y": 128, "x": 128}
_SMALLEST_LEVEL = 256
_COMPRESSOR: dict[str, Any] = {"id": "blosc", "cname": "zstd", "clevel": 1}


def read_ome_zarr(path: Path) -> ImageFile:
    """A multiscale image, or a bare zarr array. No pixels are read."""
    node: Any = zarr.open(path.resolve(), mode="r")
    if isinstance(node, zarr.Array):
        return ImageFile.of(node, plain_axes(node.ndim))
    if "bioformats2raw.layout" in _ome(node) and "0" in node:
        node = node["0"]
    if "multiscales" not in _ome(node):
        raise ValueError("it is a zarr group with no image at its top, so name an image inside it")
    pyramid = _ome(node)["multiscales"][0]
    finest = pyramid["datasets"][0]
    data, *levels = (node[level["path"]] for level in pyramid["datasets"])
    steps, origins = np.ones(data.ndim), np.zeros(data.ndim)
    for owner in (finest, pyramid):
        for change in owner.get("coordinateTransformations", ()):
            steps, origins = (part * change.get("scale", 1) for part in (steps, origins))
            origins += change.get("translation", 0)
    described = pyramid["axes"]
    space = list("zyx"[-sum(_role(axis) == "space" for axis in described) :])
    named = [axis["name"].lower() for axis in described if _role(axis) == "space"]
    space = named if set(named) == set(space) else space
    names = [
        space.pop(0) if _role(a) == "space" else "tc"[_role(a) == "channel"] for a in described
    ]
    units = (axis.get("unit") for axis in described)
    axes = list(map(Axis, names, steps.tolist(), units, origins.tolist()))
    return ImageFile.of(data, axes, levels=levels)


def _ome(group: zarr.Group) -> Any:
    return group.attrs.get("ome", group.attrs)


def _role(axis: Mapping[str, str]) -> str | None:
    return axis.get("type") or _TYPES.get(axis["name"].lower())


class ZarrOutput:
    """A multiscale image that is filled a window at a time, by one writer.

    Each level keeps every second row and column of the last, so that labels stay labels.
    """

    def __init__(
        self, path: Path, shape: tuple[int, ...], dtype: np.dtype, axes: Sequence[Axis] | None
    ) -> None:
        self._axes = axes or plain_axes(len(shape))
        self._group = zarr.create_group(path, zarr_format=2)
        volume = any(axis.name == "z" and n > 1 for axis, n in zip(self._axes, shape, strict=True))
        chunk = _VOLUME_CHUNK if volume else _PLANE_CHUNK
        count = 1 + max(math.ceil(math.log2(max(shape[-2:]) / _SMALLEST_LEVEL)), 1)
        self._levels = [
            self._group.create_array(
                str(level),
                shape=(*shape[:-2], *(-(-n // 2**level) for n in shape[-2:])),
                dtype=dtype,
                chunks=tuple(chunk.get(axis.name, 1) for axis in self._axes),
                chunk_key_encoding={"name": "v2", "separator": "/"},
                compressors=_COMPRESSOR,
            )
            for level in range(count)
        ]

    def __setitem__(self, index: tuple[slice, ...], values: np.ndarray) -> None:
        *others, rows, columns = index
        for level, array in enumerate(self._levels):
            step = 2**level
            kept = values[..., -rows.start % step :: step, -columns.start % step :: step]
            target = (slice(-(-at.start // step), -(-at.stop // step)) for at in (rows, columns))
            if kept.size:
                array[*others, *target] = kept

    def finish(self, colours: Mapping[int, str], names: Mapping[int, str]) -> None:
        axes = [
            {"name": axis.name, "type": _TYPES[axis.name]}
            | ({"unit": LONG_NAMES[axis.unit]} if axis.unit in LONG_NAMES else {})
            for axis in self._axes
        ]
        datasets = [
            {"path": str(level), "coordinateTransformations": self._placement(level)}
            for level in range(len(self._levels))
        ]
        pyramid: Any = {"version": "0.4", "axes": axes, "datasets": datasets, "type": "nearest"}
        probabilities = self._levels[0].dtype.kind == "f"
        legend = _channels(colours, names) if probabilities else _classes(colours, names)
        self._group.attrs.update({"multiscales": [pyramid], **legend})

    def _placement(self, level: int) -> list[dict[str, Any]]:
        scale = [(axis.step or 1.0) * 2 ** (level * (axis.name in "yx")) for axis in self._axes]
        return [
            {"type": "scale", "scale": scale},
            {"type": "translation", "translation": [axis.origin for axis in self._axes]},
        ]


def _classes(colours: Mapping[int, str], names: Mapping[int, str]) -> dict[str, Any]:
    colors = [{"label-value": at, "rgba": [*getrgb(colour), 255]} for at, colour in colours.items()]
    properties = [{"label-value": at, "name": names.get(at, str(at))} for at in colours]
    return {"image-label": {"version": "0.4", "colors": colors, "properties": properties}}


def _channels(colours: Mapping[int, str], names: Mapping[int, str]) -> dict[str, Any]:
    window = {"min": 0, "max": 1, "start": 0, "end": 1}
    channels = [
        {"label": names.get(at, str(at)), "color": colour[1:].upper(), "window": window}
        for at, colour in colours.items()
    ]
    return {"omero": {"channels": channels}}
