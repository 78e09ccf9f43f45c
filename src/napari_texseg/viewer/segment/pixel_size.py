"""The text of the pixel size field."""

import math
import re
from collections.abc import Sequence

import numpy as np

from napari_texseg.io.units import parse_spacing

_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(\s|\.(?=\d{3},))\d{3}(?!\d)")  # not two sizes


def typed_size(text: str, dims: int) -> tuple[list[float], str | None]:
    """The sizes along the spatial axes and their unit. No text gives no sizes."""
    if not text.strip():
        return [], None
    spacing, unit = parse_spacing(text)
    sizes = np.atleast_1d(spacing).tolist()
    usable = len(sizes) in (1, dims) and all(0 < size < math.inf for size in sizes)
    if not (unit and usable) or _THOUSANDS.search(text):
        raise ValueError(
            f"Type one size above 0 with its unit, like 0.25 µm, or {dims} sizes with an x between."
        )
    return sizes, unit


def size_text(sizes: Sequence[float], unit: str | None) -> str:
    """Empty if the size is not known."""
    texts = [f"{size:.6g}" for size in sizes]
    text = f"{' x '.join(texts[:1] if len(set(texts)) == 1 else texts)} {unit or ''}".strip()
    return "" if text == "1" else text
