"""Small images with example strokes, for trying things out. They need no network."""

from importlib import resources
from typing import NamedTuple

import numpy as np
from PIL import Image

_CLASSES = {
    "mosaic": ("grass", "upright brick", "level brick", "fine gravel", "coarse gravel"),
    "shapes": ("grass", "brick", "gravel"),
    "tissue": ("gland", "stroma", "empty"),
}
NAMES = tuple(_CLASSES)


class Sample(NamedTuple):
    image: np.ndarray
    strokes: np.ndarray
    truth: np.ndarray | None
    channel_axis: int | None
    names: dict[int, str]


def load(name: str = "mosaic") -> Sample:
    """One of two grey mosaics with their truth, "mosaic" and "shapes", or the RGB "tissue"."""
    if name not in NAMES:
        raise ValueError(f"There is no sample {name!r}. Choose one of {', '.join(NAMES)}.")
    image = _read(name, "image")
    truth = None if name == "tissue" else _read(name, "truth")
    names = dict(enumerate(_CLASSES[name], start=1))
    return Sample(image, _read(name, "strokes"), truth, -1 if image.ndim == 3 else None, names)


def _read(name: str, part: str) -> np.ndarray:
    with (resources.files(__name__) / "data" / f"{name}-{part}.png").open("rb") as file:
        return np.array(Image.open(file))
