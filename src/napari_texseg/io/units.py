"""The units that image files name, in the several ways that they spell them."""

import re

# Each symbol, with its name in OME-Zarr and its length in metres.
_LENGTHS = {
    "pm": ("picometer", 1e-12),
    "Å": ("angstrom", 1e-10),
    "nm": ("nanometer", 1e-9),
    "µm": ("micrometer", 1e-6),
    "mm": ("millimeter", 1e-3),
    "cm": ("centimeter", 1e-2),
    "in": ("inch", 0.0254),
    "m": ("meter", 1.0),
    "km": ("kilometer", 1e3),
}
LONG_NAMES = {short: name for short, (name, _) in _LENGTHS.items()} | {
    "ms": "millisecond",
    "s": "second",
    "min": "minute",
    "h": "hour",
}
_SYMBOLS: dict[str, str | None] = {
    **{name + plural: short for short, name in LONG_NAMES.items() for plural in ("", "s")},
    **{short: short for short in ("pm", "nm", "µm", "mm", "cm", "km")},  # whatever their case
    **dict.fromkeys(("um", "\u03bcm", "micron", "microns"), "µm"),
    **dict.fromkeys(("", "pixel", "pixels", "px")),
    "sec": "s",
    "å": "Å",
}
_BETWEEN = re.compile(r"(?i)(?:[\s,;*\u00d7]|(?<!p)x)+(?=[\d.])")
_LENGTH = re.compile(
    r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\W\d]*)(?:(?:/| per )(?:px|pixel))?"
)


def symbol(unit: str | None) -> str | None:
    """Such as "µm" for "micron" or "um". Pixels are no unit, and an unknown one is kept."""
    return _SYMBOLS.get((unit or "").strip().lower().replace("metre", "meter"), unit)


def converted(length: float, unit: str | None, target: str | None) -> float | None:
    """A length in another unit, or None if the two cannot be compared."""
    if unit == target:
        return length
    if unit not in _LENGTHS or target not in _LENGTHS:
        return None
    return float(f"{length * _LENGTHS[unit][1] / _LENGTHS[target][1]:.12g}")


def parse_spacing(text: str) -> tuple[float | tuple[float, ...], str | None]:
    """A pixel size as people type it, such as "0.5", "0.5 um" or "2 x 0.5 x 0.5 µm"."""
    plain = re.sub(r"(?<![\d.,])0,(?=\d)", "0.", text)  # no size is 0, so this comma is decimal
    parts = _BETWEEN.split(plain.strip().strip("()[]"))
    found = [match for part in parts if (match := _LENGTH.fullmatch(part.strip()))]
    units = {symbol(match[2]) for match in found if match[2]}
    if len(found) < len(parts) or len(units) > 1 or not units <= {*_LENGTHS, None}:
        raise ValueError(
            f"{text!r} is no pixel size, so write it as 0.5, 0.5um or 2x0.5x0.5um, in one of "
            f"{', '.join(_LENGTHS)}"
        )
    three = plain.count(",") == 2 and len(parts) == 3
    if re.search(r"\d,\d", plain) and "." not in text and not three:
        raise ValueError(
            f"the comma in {text!r} could be a decimal sign, so write decimals with a point, as in "
            "1.5, and several sizes as 1x5"
        )
    sizes = tuple(float(match[1]) for match in found)
    return sizes[0] if len(sizes) == 1 else sizes, next(iter(units), None)
