"""Pixel sizes as people type them."""

import math
import re

from napari_texseg.io.units import converted, symbol

_SIZE = re.compile(r"(?P<number>(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?)\s*(?P<unit>[^\W\d]*)\.?", re.I)
_BETWEEN = re.compile(r"\s*[x\u00d7*;]\s*(?=[\d.,])|,\s+|\s+(?=[\d.])", re.I)
_PER_PIXEL = re.compile(r"\s*(/|\bper\s)\s*(px|pix|pixel|voxel)$", re.I)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[, ]\d{3}(?!\d)")
_EXAMPLE = "Type the pixel size like 0.25 µm, or one for each axis like 2 x 0.5 x 0.5 µm."


def typed_size(text: str, dims: int) -> tuple[list[float], str | None]:
    """The sizes along the spatial axes and their unit. No text gives no sizes."""
    if not (text := _PER_PIXEL.sub("", " ".join(text.split()))):
        return [], None
    if _THOUSANDS.search(text):
        raise ValueError(f'"{text}" is ambiguous. Use a decimal point, and no other separator.')
    parts = [part for each in _BETWEEN.split(text) if (part := _SIZE.fullmatch(each))]
    if len(parts) != len(_BETWEEN.split(text)) or len(parts) not in (1, dims):
        raise ValueError(f'"{text}" is not a size for {dims} axes. {_EXAMPLE}')
    unit, sizes = symbol(parts[-1]["unit"]), []
    for part in parts:
        own = symbol(part["unit"]) if part["unit"] else unit
        metres = converted(1, own, "m")
        size = converted(float(part["number"].replace(",", ".")), own, unit)
        if not (metres and size and math.isfinite(size)):
            raise ValueError(f'"{text}" needs a size above 0 and a unit of length. {_EXAMPLE}')
        sizes.append(size)
    return sizes, unit


def size_text(sizes: list[float], unit: str | None) -> str:
    """Empty if the size is not known."""
    texts = [f"{size:.6g}" for size in sizes]
    text = f"{' x '.join(texts[:1] if len(set(texts)) == 1 else texts)} {unit or ''}".strip()
    return "" if text == "1" else text
