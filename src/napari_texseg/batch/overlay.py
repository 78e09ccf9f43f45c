"""A small picture of the labels on the image, for checking a batch by eye."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import PIL.Image
from PIL.ImageColor import getrgb
from scipy import ndimage

from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.source import Source

_WIDEST = 2048
_TINT = 0.35


class Overlay:
    """Of the middle plane. It is filled tile by tile, so the image is never read whole."""

    def __init__(self, source: Source, rgb: bool) -> None:
        self._source, self._rgb = source.by_planes(), rgb
        self._plane = tuple(n // 2 for n in source.shape[:-2])
        self._step = math.ceil(max(source.shape[-2:]) / _WIDEST)
        shape = [math.ceil(n / self._step) for n in source.shape[-2:]]
        self._labels = np.zeros(shape, np.uint32)
        self._pixels = np.zeros((*shape, 3))

    def __setitem__(self, index: tuple[slice, ...], labels: np.ndarray) -> None:
        *others, rows, columns = index
        inside = [at - part.start for at, part in zip(self._plane, others, strict=True)]
        if not all(0 <= at < n for at, n in zip(inside, labels.shape, strict=False)):
            return
        step, leading = self._step, self._source.leading
        plane = int(np.ravel_multi_index(self._plane, leading)) if leading else 0
        window = Window((0, rows.start, columns.start), (1, rows.stop, columns.stop))
        kept = [slice(-at.start % step, None, step) for at in (rows, columns)]
        target = [slice(-(-at.start // step), -(-at.stop // step)) for at in (rows, columns)]
        values = self._source.read(plane, window).values[:, 0, kept[0], kept[1]].astype(float)
        values[~np.isfinite(values)] = 0
        shown = values[:3] if self._rgb else values.mean(axis=0, keepdims=True)
        self._pixels[*target] = np.moveaxis(shown, 0, -1)
        self._labels[*target] = labels[*inside, *kept]

    def save(self, path: Path, colours: Mapping[int, str]) -> None:
        labels = self._labels
        counted = self._pixels[labels > 0] if labels.any() else self._pixels
        low, high = np.percentile(counted, (0.5, 99.5))
        picture = 255 * ((self._pixels - low) / (high - low or 1)).clip(0, 1)
        border = ndimage.morphological_gradient(labels, 3) != 0
        for label, colour in colours.items():
            where = labels == label
            tint = np.where(border[where], 1, _TINT)[:, None]
            picture[where] += tint * (getrgb(colour) - picture[where])
        PIL.Image.fromarray(picture.round().astype(np.uint8)).save(path, compress_level=1)
