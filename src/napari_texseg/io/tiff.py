"""TIFF files, with ImageJ's or OME's axes and calibration."""

import contextlib
import logging
import logging.handlers
import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
import zarr
from PIL.ImageColor import getrgb

from napari_texseg.io.image_file import LARGE_BYTES, Axis, ImageFile, plain_axes
from napari_texseg.io.units import converted, symbol

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_RESOLUTION_UNITS = {2: "in", 3: "cm", 4: "mm", 5: "µm"}
_PRINT_PIXEL = 42.0  # µm. Up to 600 dpi, a resolution is a printer's or a screen's.
_CLASSIC_BYTES = 2**32 - 2**25


def read_tiff(path: Path, labels: bool) -> ImageFile:
    """The largest image of a file. As `labels`, a palette gives indices."""
    with _undamaged(), _opened(path) as tiff:
        series = _largest(tiff)
        page = series.keyframe
        if None in series.pages:
            raise ValueError("some of its planes are in files that are missing")
        if _end_of(series) > tiff.filehandle.size:  # a large file's pixels are read only later
            raise ValueError("it is truncated")
        count = sum(not other.keyframe.is_reduced for other in tiff.series)
        if count > 1 and not series.is_pyramidal:
            number = tiff.series.index(series) + 1
            warnings.warn(
                f"{path.name} holds {count} images. Only number {number} is read.", stacklevel=2
            )
        axes = _axes(series.axes, _ome_steps(tiff) if tiff.is_ome else _tagged_steps(tiff, page))
        rgb = series.axes[-1] == "S" and series.shape[-1] in (3, 4)
        # ImageJ's palettes only tint intensities for display.
        indexed = page.photometric == tifffile.PHOTOMETRIC.PALETTE
        if indexed and page.colormap is not None and not (labels or tiff.is_imagej):
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return ImageFile.of(
                palette.astype(np.uint8)[series.asarray()], [*axes, Axis("c")], True
            )
        if series.axes[-1] == "S" and series.shape[-1] == 2 and any(page.extrasamples):
            return ImageFile.of(series.asarray()[..., 0], axes[:-1])  # grey, with alpha
        dtype = series.dtype.newbyteorder(tiff.byteorder)
        stored, *levels = (
            _Stored(path.resolve(), number, level.shape, dtype, level.dataoffset)
            for number, level in enumerate(series.levels)
        )
        data = stored if series.nbytes > LARGE_BYTES else series.asarray()
        return ImageFile.of(data, axes, rgb, levels)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tifffile.TiffFile]:
    with tifffile.TiffFile(path) as tiff:
        shapes = [series.shape for series in tiff.series]
        if not (tiff.is_shaped and len(shapes) > 1 and len(set(shapes)) == 1):
            yield tiff
            return
    # Planes that were appended one at a time each claim to be an image, but they are a stack.
    with tifffile.TiffFile(path, is_shaped=False) as tiff:
        yield tiff


def _end_of(series: tifffile.TiffPageSeries) -> int:
    """Where the pixels end in the file, or 0 if they end in another."""
    if series.dataoffset is not None:
        return int(series.dataoffset + series.nbytes)
    page = series.pages[-1]
    if page is None or series.is_multifile:
        return 0
    return int(np.max(np.add(page.dataoffsets, page.databytecounts)))


def _largest(tiff: tifffile.TiffFile) -> tifffile.TiffPageSeries:
    """A thumbnail or a slide's label may come first."""
    return max(tiff.series, key=lambda series: series.size)


@dataclass(frozen=True)
class _Stored:
    """Pixels that stay in their file. It is open only during a read, on whichever machine."""

    path: Path
    level: int
    shape: tuple[int, ...]
    stored_dtype: np.dtype
    offset: int | None  # of the pixels, if they lie uncompressed in one run

    @property
    def dtype(self) -> np.dtype:
        return self.stored_dtype.newbyteorder("=")

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def __getitem__(self, index: Any) -> np.ndarray:
        if self.offset is None:
            with _opened(self.path) as tiff, _largest(tiff).aszarr(level=self.level) as store:
                return np.asarray(zarr.open_array(store, mode="r")[index])
        mapped = np.memmap(self.path, self.stored_dtype, "r", self.offset, self.shape)
        return np.array(mapped[index], self.dtype)

    def __array__(self, dtype: Any = None, copy: object = None) -> np.ndarray:
        return np.asarray(self[...], dtype)


@contextlib.contextmanager
def _undamaged() -> Iterator[None]:
    """Of a broken stack, tifffile gives the planes that it finds, and only logs the loss."""
    errors = logging.handlers.BufferingHandler(capacity=2**30)
    reader = threading.get_ident()
    errors.addFilter(lambda record: record.thread == reader and record.levelno >= logging.ERROR)
    tifffile.logger().addHandler(errors)
    try:
        yield
    finally:
        tifffile.logger().removeHandler(errors)
    for record in errors.buffer:
        if re.search("corrupted|invalid page offset|invalid offset", record.getMessage()):
            raise ValueError("it is truncated or damaged")


def _axes(letters: str, known: Mapping[str, Axis]) -> list[Axis]:
    names = [{"S": "c", "Q": "?", "I": "?"}.get(letter, letter.lower()) for letter in letters]
    if "?" in names and "z" not in names:
        names[len(names) - 1 - names[::-1].index("?")] = "z"
    return [known.get(name, Axis(name if name in "czyx" else "t")) for name in names]


def _ome_steps(tiff: tifffile.TiffFile) -> dict[str, Axis]:
    pixels = next(ElementTree.fromstring(tiff.pages.first.description).iterfind(".//{*}Pixels"))
    keys = {name: f"PhysicalSize{name.upper()}" for name in "zyx"} | {"t": "TimeIncrement"}
    return {
        name: Axis(name, float(step), pixels.get(f"{key}Unit", "s" if name == "t" else "µm"))
        for name, key in keys.items()
        if (step := pixels.get(key))
    }


def _tagged_steps(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> dict[str, Axis]:
    """From the resolution tags, and from what ImageJ adds to them."""
    imagej = tiff.imagej_metadata or {}
    x, y = (1 / count if count else 1.0 for count in page.resolution)
    known = {}
    if "finterval" in imagej:
        known["t"] = Axis("t", imagej["finterval"], imagej.get("tunit", "s"))
    if "unit" in imagej:
        unit = symbol(str(imagej["unit"]).encode("latin-1", "replace").decode("unicode_escape"))
    else:
        unit = _RESOLUTION_UNITS.get(page.resolutionunit)
    if unit == "in" or (unit and "unit" not in imagej):
        x, y, unit = converted(x, unit, "µm") or 0, converted(y, unit, "µm") or 0, "µm"
        fine = x < _PRINT_PIXEL
        return known | {"y": Axis("y", y, unit), "x": Axis("x", x, unit)} if fine else known
    if not imagej:
        return known
    for name, step in {"z": imagej.get("spacing", 1.0), "y": y, "x": x}.items():
        own, origin = imagej.get(f"{name}unit", unit), -imagej.get(f"{name}origin", 0) * step
        # A fraction of 32-bit numbers holds no more digits than these.
        known[name] = Axis(name, float(f"{step:.8g}"), own, origin)
    return known


class TiffOutput:
    """An array that is filled in memory, and then written as ImageJ reads it."""

    def __init__(
        self, path: Path, shape: tuple[int, ...], dtype: np.dtype, axes: Sequence[Axis] | None
    ) -> None:
        self._path, self._values = path, np.zeros(shape, dtype)
        self._axes = {axis.name: axis for axis in axes or plain_axes(len(shape))}

    def __setitem__(self, index: tuple[slice, ...], values: np.ndarray) -> None:
        self._values[index] = values

    def finish(self, colours: Mapping[int, str], names: Mapping[int, str]) -> None:
        letters = sorted(self._axes, key="tzcyx".index)
        values = self._values.transpose([list(self._axes).index(name) for name in letters])
        palette = None
        if values.dtype.kind != "f":
            values = values.astype(np.min_scalar_type(max(colours, default=0)), copy=False)
        if values.dtype.itemsize <= 2:  # TIFF has no palette for wider numbers
            palette = np.zeros((3, 256**values.dtype.itemsize), np.uint16)
            for label, colour in colours.items():
                palette[:, label] = np.multiply(getrgb(colour), 257)
        y, x = (self._axes[name].step or 1.0 for name in "yx")
        tifffile.imwrite(
            self._path,
            values,
            bigtiff=values.nbytes > _CLASSIC_BYTES,
            photometric="minisblack" if palette is None else "palette",
            colormap=palette,
            compression="zlib",
            compressionargs={"level": 1},
            resolution=(1 / x, 1 / y),
            resolutionunit="none",
            description=self._description(values.shape, "".join(letters).upper(), colours),
            metadata=None,
        )

    def _description(self, shape: tuple[int, ...], letters: str, colours: Mapping[int, str]) -> str:
        entries: dict[str, Any] = {"min": 0, "max": 1 if "C" in letters else max((255, *colours))}
        for name, axis in self._axes.items():
            unit = (axis.unit or "pixel").replace("µ", "u").encode("unicode_escape").decode()
            if axis.step and name == "t" and axis.unit:
                entries |= {"finterval": axis.step, "tunit": unit}
            elif axis.step and name in "zyx":
                entries |= {"unit": unit} | ({"spacing": axis.step} if name == "z" else {})
                entries |= {f"{name}origin": -axis.origin / axis.step} if axis.origin else {}
        return tifffile.imagej_description(shape, letters, rgb=False, **entries)
