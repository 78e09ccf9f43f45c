"""The default spatial step: regions with short borders that follow the image's edges."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, Self

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Bytes, Floats, Spacing, Triple, triple
from napari_texseg.stages.probabilities import cheapest, softmin
from napari_texseg.stages.solvers.base import Problem, Solver, State
from napari_texseg.stages.solvers.messages import Messages, ends, links
from napari_texseg.stages.solvers.pixels import cheapest_pixels, interpolated
from napari_texseg.stages.survey import Survey

_MOST_COST = 12.0
_PIN = 160.0
_PILOT_WEIGHT = 6.0
_PILOT_SWEEPS = 6
_SIZES = (25, 100)
_WEIGHTS = (4.0, 24.0)
_EDGE = 0.4
_FLOOR = 0.04
_SURE = 8.0


class Potts(Solver, frozen=True):
    """Trades each cell's cost against the length of the borders. Painted pixels stay."""

    kind: Literal["potts"] = "potts"
    iterations: int = Field(10, ge=0, le=10_000, description="How many sweeps to make.")
    region_size: float | None = Field(
        None,
        ge=1,
        le=1000,
        description="The typical width of a region, in pixels. Lower it to keep thin and small "
        "things, raise it for smoother regions. By default it is measured on a trial run.",
    )

    def steps(self, problem: Problem, survey: Survey) -> Iterator[State]:
        costs = _pinned_costs(problem)
        yield _state(problem, costs)
        if not self.iterations:
            return
        steps, weights = _links(problem, survey)
        size = self.region_size or survey.learn(
            "size", lambda: _size(problem, costs, steps, weights)
        )
        weights *= np.exp(np.interp(np.log(size), np.log(_SIZES), np.log(_WEIGHTS)))
        messages = Messages(costs, steps, weights)
        for _ in range(self.iterations):
            messages.sweep()
            yield _state(problem, messages.beliefs)

    def halo(self, spacing: Spacing, cell: Triple) -> Triple:
        return spacing.pixels(16 if spacing.volumetric else 88)


def _size(problem, costs, steps, weights):
    messages = Messages(costs, steps, weights * np.float32(_PILOT_WEIGHT))
    for _ in range(_PILOT_SWEEPS):
        messages.sweep()
    labels, valid = cheapest(messages.beliefs), problem.costs.valid
    density = 1e-3 / 4
    for axis in (1, 2):
        first, second = ends(np.eye(3, dtype=int)[axis])
        both = valid[first] & valid[second]
        density += (
            np.count_nonzero((labels[first] != labels[second]) & both)
            / max(both.sum(), 1)
            / problem.costs.cell[axis]
        )
    return 1 / density


def _pinned_costs(problem: Problem) -> Floats:
    block = problem.costs
    costs = np.minimum(block.data - block.data.min(axis=0), _MOST_COST) * block.valid
    pixels = np.flatnonzero(problem.painted != 0)
    cells = np.array(np.unravel_index(pixels, problem.painted.shape)) // np.c_[block.cell].T
    classes = problem.painted.ravel()[pixels] - 1
    entries, counts = np.unique(
        np.ravel_multi_index((classes, *cells), costs.shape), return_counts=True
    )
    costs.ravel()[entries] -= _PIN * (counts / (block.cell[1] * block.cell[2])).clip(0, 1) ** 2
    return costs


def _links(problem: Problem, survey: Survey) -> tuple[np.ndarray, Floats]:
    features = problem.features
    steps, lengths = links(features.cell_spacing)
    valid = problem.costs.valid
    flat = features.data.reshape(len(features.data), -1)
    spread = survey.learn(
        "spread",
        lambda: flat[:, np.flatnonzero(valid)[::7] if valid.any() else [0]].std(axis=1) + 1e-3,
    )
    data = features.data / spread[:, None, None, None]
    from napari_texseg.stages.block import pool

    tone = pool(problem.image.data, features.cell, np.add)
    weights = np.zeros((len(steps), *features.shape), np.float32)
    for number, (step, length) in enumerate(zip(steps, lengths, strict=True)):
        first, second = ends(step)
        both = valid[first] & valid[second]
        if not both.any():
            continue
        total = 0
        for name, planes in (("f", data), ("t", tone)):
            change = ((planes[:, *first] - planes[:, *second]) ** 2).sum(axis=0)
            total = total + change / survey.learn(
                (name, number), lambda: np.median(change[both]) + 1e-6
            )
        ease = _FLOOR + (1 + _EDGE * total) ** -2
        weights[number][first] = (
            ease * both * (0.6 * length / survey.learn(("m", number), lambda: ease[both].mean()))
        )
    return steps, weights


def _state(problem: Problem, beliefs: Floats) -> State:
    cell, painted = problem.costs.cell, problem.painted
    shape = triple(painted.shape)

    def margins() -> Floats:
        return np.minimum(beliefs - beliefs.min(axis=0), _SURE)

    def labels() -> Bytes:
        found = cheapest_pixels(margins(), cell, shape)
        return np.subtract(painted, 1, out=found, where=painted != 0)

    def probabilities() -> Floats:
        found = softmin(interpolated(margins(), cell, shape))
        where = painted != 0
        found[:, where] = np.arange(1, len(found) + 1)[:, None] == painted[where]
        return found

    return State(labels, probabilities, (1, 1, 1))
