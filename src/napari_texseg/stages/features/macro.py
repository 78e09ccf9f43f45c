"""Macro statistics: filter responses gathered over a moving window (Hsiao 1987, 2.9 to 2.14)."""

from typing import Literal

import numpy as np

from napari_texseg.stages.block import Floats, Triple, triple
from napari_texseg.stages.filters import Of, box_mean, box_moments, pad_for, radius
from napari_texseg.stages.threads import kernel

Statistic = Literal[
    "variance", "mean", "residual variance", "mean square", "mean deviation", "mean absolute"
]


def gather(statistic: Statistic, responses: Floats, window: Triple, out: Floats) -> None:
    match statistic:
        case "variance":
            out[...] = box_moments(responses, window)[1]
        case "mean":
            box_mean(responses, window, out=out)
        case "residual variance":
            box_mean(responses - box_mean(responses, window), window, of=Of.SQUARES, out=out)
        case "mean square":
            box_mean(responses, window, of=Of.SQUARES, out=out)
        case "mean deviation":
            _mean_deviation(pad_for(responses, window), box_mean(responses, window), window, out)
        case "mean absolute":
            box_mean(responses, window, of=Of.MAGNITUDES, out=out)


@kernel
def _mean_deviation(padded: Floats, means: Floats, window: Triple, out: Floats) -> None:
    for z, y in np.ndindex(out.shape[:2]):
        total, mean = out[z, y], means[z, y]
        total[:] = 0
        for dz, dy, dx in np.ndindex(window):
            values = padded[z + dz, y + dy, dx:]
            for x in range(len(total)):
                total[x] += abs(values[x] - mean[x])
        total /= window[0] * window[1] * window[2]


def reach(statistic: Statistic, window: Triple) -> Triple:
    return triple(np.multiply(radius(window), 2 if statistic == "residual variance" else 1))
