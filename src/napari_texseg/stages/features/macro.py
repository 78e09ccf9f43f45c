"""Macro statistics: filter responses gathered over a moving window (Hsiao 1987, 2.9 to 2.14)."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from napari_texseg.stages.block import Floats, Triple, triple
from napari_texseg.stages.filters import box_mean, box_moments, pad_for, radius
from napari_texseg.stages.threads import kernel

Statistic = Literal[
    "variance", "mean", "residual variance", "mean square", "mean deviation", "mean absolute"
]


def _mean_deviation(values: Floats, window: Triple) -> Floats:
    out = np.zeros(values.shape, np.float32)
    _add_deviations(pad_for(values, window), box_mean(values, window), window, out)
    return out / np.float32(np.prod(window))


@kernel
def _add_deviations(padded: Floats, means: Floats, window: Triple, out: Floats) -> None:
    for z, y in np.ndindex(out.shape[:2]):
        total, mean = out[z, y], means[z, y]
        for dz, dy, dx in np.ndindex(window):
            values = padded[z + dz, y + dy, dx:]
            for x in range(len(total)):
                total[x] += abs(values[x] - mean[x])


STATISTICS: dict[Statistic, Callable[[Floats, Triple], Floats]] = {
    "variance": lambda g, window: box_moments(g, window)[1],
    "mean": box_mean,
    "residual variance": lambda g, window: box_mean(g - box_mean(g, window), window, squared=True),
    "mean square": lambda g, window: box_mean(g, window, squared=True),
    "mean deviation": _mean_deviation,
    "mean absolute": lambda g, window: box_mean(np.abs(g), window),
}


def reach(statistic: Statistic, window: Triple) -> Triple:
    return triple(np.multiply(radius(window), 2 if statistic == "residual variance" else 1))
