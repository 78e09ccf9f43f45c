"""The default spatial step: regions with short borders that follow the image's edges."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Bytes, Floats, Mask, Spacing, Triple, expand, triple
from napari_texseg.stages.cells import blurred, cell_means, coverage, grown
from napari_texseg.stages.probabilities import cheapest, softmin
from napari_texseg.stages.solvers.base import Problem, Solver, State
from napari_texseg.stages.solvers.borders import border_costs, outline
from napari_texseg.stages.solvers.messages import Messages
from napari_texseg.stages.solvers.pixels import Contrasts, interpolated, sharpened
from napari_texseg.stages.solvers.trial import Trial, coarse, evidence, pinned, stiffness, stride_of
from napari_texseg.stages.survey import Survey

_SUPPLE = 40  # the largest region size that borders are drawn with
_STRAY = 4.0  # what a class costs far from its regions
_SURE = 8.0  # the difference in belief past which nothing is learned of the odds
_ODDS = (0.35, 1.15)  # log-odds for each unit of belief, and of the evidence nearby
_NEARBY = 8.0  # pixels
_SOFTNESS = 2.0  # the difference in belief that is worth a factor of e
_ROUNDING = 0.5  # in cells: takes the grid's corners off the borders


class Potts(Solver, frozen=True):
    """Trades each cell's cost against the length of the borders. Painted pixels stay."""

    kind: Literal["potts"] = "potts"
    iterations: int = Field(5, ge=0, le=10_000, description="How many sweeps to make.")
    region_size: float | None = Field(
        None,
        ge=1,
        le=1000,
        title="Region size",
        description="The typical width of a region, in pixels. Lower it to keep thin and small "
        "things, raise it for smoother regions. By default it is measured on a trial run.",
    )

    def steps(self, problem: Problem, survey: Survey) -> Iterator[State]:
        cell, local = problem.costs.cell, evidence(problem.costs)
        costs = pinned(local, coverage(problem.painted, cell, len(local)))
        yield _Answer(problem, local, costs).state
        if not self.iterations:
            return
        trial = functools.cache(lambda: _trial(problem, survey))
        size = self.region_size or survey.learn("region_size", lambda: trial().region_size())
        if size > _SUPPLE and cell[2] > 1:
            # Stiff borders remove islands but cut corners, so they only say where classes may be.
            regions = trial().labels(size, coverage(problem.painted, trial().cell, len(costs)))
            strays = _strays(regions, stride_of(problem.costs), costs.shape)
            costs = np.where(strays, costs + _STRAY * (1 - _SUPPLE / size), costs)
            size = _SUPPLE
        tones = cell_means(problem.image.data, cell)
        steps, weights = border_costs(problem.features, tones, survey)
        messages = Messages(costs, steps, weights * stiffness(size, cell))
        for _ in range(self.iterations):
            messages.sweep()
            contrasts = survey.learn(
                "contrasts", lambda: Contrasts.of(tones, messages.beliefs, problem.costs.valid)
            )
            yield _Answer(problem, local, messages.beliefs, messages, contrasts).state

    def halo(self, spacing: Spacing, cell: Triple) -> Triple:
        return spacing.pixels(16 if spacing.volumetric else 88)


def _trial(problem: Problem, survey: Survey) -> Trial:
    costs, features = problem.costs, coarse(outline(problem.features))
    means = cell_means(evidence(costs), stride_of(costs))
    return Trial(features.holding(means), features, problem.image, survey)


def _strays(regions: Bytes, stride: Triple, shape: tuple[int, ...]) -> Mask:
    """(k, z, y, x): the cells that are far from each class's regions on the coarse grid."""
    near = regions == np.arange(shape[0]).reshape(-1, 1, 1, 1)
    return ~expand(grown(grown(near)), stride, triple(shape[1:]))


@dataclass
class _Answer:
    """Beliefs on cells, and what they come to on pixels."""

    problem: Problem
    local: Floats  # each cell's own evidence
    beliefs: Floats
    messages: Messages | None = None  # none before the first sweep
    contrasts: Contrasts | None = None

    @property
    def state(self) -> State:
        energy = self.energy if self.messages else None
        return State(self.labels, self.probabilities, (1, 1, 1), energy)

    def energy(self) -> float:
        assert self.messages
        return self.messages.energy(cheapest(self.beliefs))

    def labels(self) -> Bytes:
        problem, painted = self.problem, self.problem.painted
        found = sharpened(self._memberships, problem.costs.cell, problem.image, self.contrasts)
        return np.subtract(painted, 1, out=found, where=painted != 0)

    def probabilities(self) -> Floats:
        """Beliefs alone are as sure of a wrong region as of a right one. Its evidence is not."""
        problem, block, labels = self.problem, self.problem.costs, self.labels()[None]
        costs = self.beliefs - self.beliefs.min(axis=0)
        if self.messages:
            nearby = blurred(self.local, _NEARBY / block.cell[2], block.cell_spacing)
            costs = _ODDS[0] * np.minimum(costs, _SURE) + _ODDS[1] * nearby
        costs = interpolated(costs, block.cell, problem.image.shape)
        # Where the label goes against these odds, the two classes are about even.
        np.put_along_axis(costs, labels, costs.min(axis=0, keepdims=True) - 0.01, axis=0)
        found, where = softmin(costs), problem.painted != 0
        found[:, where] = np.arange(len(found))[:, None] == labels[:, where]
        return found

    @functools.cached_property
    def _memberships(self) -> Floats:
        shares = softmin(self.beliefs / np.float32(_SOFTNESS))
        block = self.problem.costs
        return blurred(shares, _ROUNDING, block.cell_spacing) if block.cell[2] > 1 else shares
