"""What a border costs: less where the image changes."""

import numpy as np

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.sampling import scattered, scattered_values
from napari_texseg.stages.solvers.messages import ends, links
from napari_texseg.stages.survey import Survey
from napari_texseg.stages.threads import each, kernel

_EDGE = 0.3  # how quickly the cost falls, with the change in units of its median
_FLOOR = 0.04  # what the sharpest edge leaves of it
_SAMPLED = 1024
_PLANES = 24


def outline(features: Block) -> Block:
    """Enough of the planes to show where the features change."""
    return features.holding(features.data[:: -(-len(features.data) // _PLANES)])


def border_costs(features: Block, tones: Floats, survey: Survey) -> tuple[np.ndarray, Floats]:
    """The steps and weights for `Messages`. A border one cell long costs about 1."""
    steps, lengths = links(features.cell_spacing)
    features, valid = outline(features), features.valid
    scale = survey.learn(("feature scale", features.cell), lambda: _scale(features))
    views = ((np.ascontiguousarray(features.data), scale), (tones, np.ones(len(tones), np.float32)))

    def weigh(number: int) -> Floats:
        first, second = ends(steps[number])
        both = np.zeros_like(valid)
        both[first] = valid[first] & valid[second]
        changes = np.zeros((len(views), *valid.shape), np.float32)
        jump = int(steps[number] @ np.cumprod((1, *valid.shape[:0:-1]))[::-1])
        for (planes, weights), out in zip(views, changes, strict=True):
            _add_changes(planes.reshape(len(planes), -1), weights, jump, out.ravel())
        rates, mean = survey.learn(
            ("changes", features.cell, number), lambda: _usual(changes, both)
        )
        return _ease(changes, rates) * both * np.float32(lengths[number] / mean)

    return steps, np.stack(each(weigh, range(len(steps))))


def _scale(features: Block) -> Floats:
    sample = scattered_values(features, _SAMPLED)
    return np.asarray(1 / (sample.var(axis=1) + 1e-6)) if sample.size else np.ones(len(sample), "f")


def _usual(changes: Floats, both: np.ndarray) -> tuple[Floats, float]:
    """The rates that `_ease` takes, and its mean."""
    cells = np.flatnonzero(both)
    if not len(cells):
        return np.zeros(len(changes), np.float32), 1.0
    sample = changes.reshape(len(changes), -1).take(cells[scattered(len(cells), _SAMPLED)], axis=1)
    medians = np.sort(sample, axis=1)[:, sample.shape[1] // 2]
    rates = _EDGE / (medians + np.float32(1e-6))
    return rates, float(_ease(sample, rates).mean())


def _ease(changes: Floats, rates: Floats) -> Floats:
    return np.asarray(_FLOOR + np.square(1 / (1 + rates[0] * changes[0] + rates[1] * changes[1])))


@kernel
def _add_changes(planes: Floats, weights: Floats, jump: int, out: Floats) -> None:
    """Add up weighted squared differences to the cell `jump` places on."""
    for plane in range(len(planes)):
        here, there, weight = planes[plane], planes[plane, max(jump, 0) :], weights[plane]
        for x in range(len(there)):
            change = there[x] - here[x]
            out[x] += weight * change * change
