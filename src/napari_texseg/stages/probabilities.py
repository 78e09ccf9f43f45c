"""From per-class costs (negative log-likelihoods) to probabilities and labels."""

import numpy as np

from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.threads import kernel, spread

_GRAIN = 1 << 16
_HOPELESS = 80  # exp(-80) is still a normal float32; smaller values slow every later step


def softmin(costs: Floats) -> Floats:
    """Probabilities, (k, ...), in proportion to exp(-cost)."""
    flat = costs.reshape(len(costs), -1)
    out = np.empty(flat.shape, np.float32)

    def work(start: int, stop: int) -> None:
        part = out[:, start:stop]
        np.subtract(flat[:, start:stop].min(axis=0), flat[:, start:stop], out=part)
        np.exp(np.maximum(part, -_HOPELESS, out=part), out=part)
        part /= part.sum(axis=0)

    spread(work, flat.shape[1], _GRAIN)
    return out.reshape(costs.shape)


def costs_of(probabilities: Floats) -> Floats:
    return -np.log(np.maximum(probabilities, np.exp(-_HOPELESS), dtype=np.float32))


def cheapest(costs: Floats) -> Bytes:
    """The index of the class of least cost, for costs (k, ...)."""
    return _extreme(costs, -1.0)


def likeliest(probabilities: Floats) -> Bytes:
    """The index of the most probable class, for probabilities (k, ...)."""
    return _extreme(probabilities, 1.0)


def _extreme(planes: Floats, sign: float) -> Bytes:
    flat = np.ascontiguousarray(planes).reshape(len(planes), -1)
    out = np.zeros(flat.shape[1], np.uint8)
    spread(lambda a, b: _arg_max(flat, np.float32(sign), out, a, b), len(out), _GRAIN)
    return out.reshape(planes.shape[1:])


@kernel
def _arg_max(planes: Floats, sign: np.float32, out: Bytes, start: int, stop: int) -> None:
    best, index = np.empty(stop - start, np.float32), out[start:stop]
    for k in range(len(planes)):
        values = planes[k, start:stop]
        for x in range(len(best)):
            better = (k == 0) | (sign * values[x] > best[x])
            index[x] = k if better else index[x]
            best[x] = sign * values[x] if better else best[x]
