"""Image and label files of any of the formats, read and written."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from dask.array.core import normalize_chunks, slices_from_chunks

from napari_texseg.io import tiff
from napari_texseg.io.atomic import replacing
from napari_texseg.io.colours import class_colour
from napari_texseg.io.image_file import Axis, ImageFile
from napari_texseg.io.ome_zarr import ZarrOutput, read_ome_zarr
from napari_texseg.io.pictures import read_picture
from napari_texseg.pipeline.source import Array, load

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".btf", ".svs", ".zarr")

Output = tiff.TiffOutput | ZarrOutput


def read_image(path: str | os.PathLike[str]) -> ImageFile:
    """A PNG, JPEG, TIFF or OME-Zarr image. OME-Zarr and large TIFFs stay on disk."""
    return _read(Path(path), labels=False)


def read_labels(path: str | os.PathLike[str]) -> Array:
    """The ids in a label image. A palette image gives its indices."""
    image = _read(Path(path), labels=True)
    if not image.rgb:
        return image.data
    pixels = load(image.data)
    colours = pixels[..., :3] * pixels[..., 3:].all(axis=-1, keepdims=True)  # transparent is 0
    if (colours != colours[..., :1]).any():
        raise ValueError(
            f"{Path(path).name} is a colour picture, but labels are one number for each pixel. "
            "Save it as an indexed (palette) or grey image."
        )
    return colours[..., 0]


def read_mask(path: str | os.PathLike[str]) -> Array:
    """An array that is 0 where the picture is black or transparent."""
    ids, image = read_labels(path), read_image(path)
    if image.rgb:
        lit = load(image.data)[..., :3].any(axis=-1)
        if np.array_equal(lit, ids == 0) and lit.any():  # a palette that starts with white
            return lit
    return ids


def write_labels(
    path: str | os.PathLike[str],
    labels: Array,
    axes: Sequence[Axis] | None = None,
    colours: Mapping[int, str] | None = None,
    names: Mapping[int, str] | None = None,
) -> None:
    """Write a TIFF or, a chunk at a time, a new OME-Zarr. It appears whole or not at all."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"{path.name} exists already. Delete it, or choose another name.")
    chunks = normalize_chunks(getattr(labels, "chunks", -1), labels.shape)
    ids: set[int] = set()
    with replacing(path) as scratch:
        output = open_output(scratch, labels.shape, labels.dtype, axes)
        for index in slices_from_chunks(chunks):
            output[index] = values = load(labels[index])
            ids.update(np.unique(values).tolist())
        given = colours or {}
        output.finish(
            {at: given.get(at, class_colour(at)) for at in sorted(ids - {0})}, names or {}
        )


def open_output(
    path: Path, shape: tuple[int, ...], dtype: np.dtype, axes: Sequence[Axis] | None
) -> Output:
    """A file to fill by slices and then `finish`. Axes are in the order t, c, z, y, x."""
    kinds: dict[str, type[Output]] = {
        ".tif": tiff.TiffOutput,
        ".tiff": tiff.TiffOutput,
        ".zarr": ZarrOutput,
    }
    if path.suffix.lower() not in kinds:
        raise ValueError(f"The name {path.name} must end in .tif or .zarr.")
    return kinds[path.suffix.lower()](path, shape, dtype, axes)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def _read(path: Path, labels: bool) -> ImageFile:
    try:
        if is_zarr(path):
            return read_ome_zarr(path)
        if path.is_dir():
            raise ValueError("it is a folder without PNG, JPEG, TIFF or OME-Zarr images")
        with path.open("rb") as file:
            signature = file.read(4)
        return (tiff.read_tiff if signature in tiff.SIGNATURES else read_picture)(path, labels)
    except Exception as error:  # each decoder has errors of its own for a damaged file
        cause = getattr(error, "strerror", None) or str(error)
        if not isinstance(error, ValueError | OSError):
            cause = f"it is truncated or damaged ({cause})"
        raise ValueError(f"{path.name} cannot be read: {cause.rstrip('.')}.") from error
