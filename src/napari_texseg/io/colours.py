"""The colours that classes have until the user picks others."""

import colorsys

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more.
_FIRST = (
    *("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00"),
    *("#8e5fd9", "#a6d854", "#8c564b"),
)
_GOLDEN_TURN = 0.6180339887


def class_colour(label: int) -> str:
    """The colour of a class id, as "#rrggbb"."""
    if 1 <= label <= len(_FIRST):
        return _FIRST[label - 1]
    channels = colorsys.hsv_to_rgb(label * _GOLDEN_TURN % 1, 0.5 + 0.2 * (label % 3), 0.9)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
