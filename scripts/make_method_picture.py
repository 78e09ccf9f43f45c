"""Make docs/images/samples.webp: each sample with its strokes, its result and its doubt."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

import napari_texseg as ts
from napari_texseg.io.colours import class_colour

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "samples.webp"
WIDTH, GAP = 320, 4


def tinted(image, labels, strength):
    colours = np.array([ImageColor.getrgb(class_colour(k)) for k in range(1, labels.max() + 1)])
    pixels = np.atleast_3d(image)
    return pixels + np.atleast_3d(strength * (labels > 0)) * (colours[labels - 1] * 1.0 - pixels)


def panels(name):
    image, strokes, _, channel_axis, _ = ts.samples.load(name)
    model = ts.fit(image, strokes, channel_axis=channel_axis)
    probabilities = model.predict_proba(image, strokes, channel_axis=channel_axis)
    labels = probabilities.argmax(axis=0) + 1
    borders = ndimage.morphological_gradient(labels, 3) > 0
    yield tinted(image, strokes.astype(int), 1)
    yield tinted(image, labels, np.where(borders, 1, 0.35))
    yield np.dstack([255 * (2 * probabilities.max(axis=0) - 1).clip(0, 1)] * 3)


def framed(panel):
    size = WIDTH, WIDTH * panel.shape[0] // panel.shape[1]
    small = Image.fromarray(panel.round().astype(np.uint8)).resize(size, Image.Resampling.LANCZOS)
    return np.pad(small, ((GAP, GAP), (GAP, GAP), (0, 0)), constant_values=200)


if __name__ == "__main__":
    rows = [np.hstack([framed(panel) for panel in panels(name)]) for name in ts.samples.NAMES]
    Image.fromarray(np.vstack(rows)).save(PICTURE, quality=80)
