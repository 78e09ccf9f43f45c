"""The units that image files name, in the several ways that they spell them."""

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
    **dict.fromkeys(("um", "\u03bcm", "micron", "microns"), "µm"),
    **dict.fromkeys(("", "pixel", "pixels", "px")),
    "sec": "s",
}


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
