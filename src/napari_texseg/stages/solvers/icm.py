"""Iterated conditional modes, with the four energies of Schwartz and Pedrini (2006)."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Bytes, Floats, Spacing, Triple, pool, triple
from napari_texseg.stages.probabilities import cheapest, softmin
from napari_texseg.stages.solvers.base import Problem, Solver, State
from napari_texseg.stages.solvers.label_field import LabelField, Weights, neighbourhood
from napari_texseg.stages.survey import Survey

_REACH = 32  # cells; changes seldom spread farther


class ICM(Solver, frozen=True):
    """Each pixel in turn takes the class of least energy, given its neighbours' classes."""

    kind: Literal["icm"] = "icm"
    iterations: int = Field(100, ge=0, le=10_000, description="How many cycles to make.")
    energy: Literal["data only", "plain", "deng-clausi", "scaled"] = Field(
        "scaled",
        description="Data only: no neighbours (beta = 0). Plain: the data term plus the neighbour "
        "term. Deng-Clausi: the data term's weight fades. Scaled: both terms span one range, and "
        "classes that outgrow their prior share pay a penalty.",
    )
    order: int = Field(
        4, ge=1, le=5, description="Orders 1 to 5 have 4, 8, 12, 20 and 24 neighbours in a plane."
    )
    beta: float = Field(
        1.0, gt=0, le=1000, description="Each neighbour of another class costs twice this."
    )
    penalty_after: int = Field(
        20, ge=0, le=10_000, description="Scaled energy: the cycles before the penalty applies."
    )
    least_share: float = Field(
        0.01,
        ge=1e-9,
        le=1,
        description="Scaled energy: smaller shares count as this, which bounds the penalty.",
    )
    fading_weight: float = Field(
        80.0, ge=0, le=1e6, description="Deng-Clausi: the part of the data's weight that fades."
    )
    fading_rate: float = Field(
        0.9, ge=0, le=1, description="Deng-Clausi: the share of that part that each cycle keeps."
    )
    lasting_weight: float = Field(
        1 / 6,
        ge=1e-6,
        le=1e6,
        description="Deng-Clausi: the part that stays, 1 over the number of features.",
    )

    def steps(self, problem: Problem, survey: Survey) -> Iterator[State]:
        costs, first = problem.costs, cheapest(problem.costs.data)
        field = LabelField(costs, first, self.order)
        span = survey.learn("data range", lambda: _span(costs))
        weights = self._weights(0, span, field)
        yield State(
            field.labels, lambda: softmin(costs.data), costs.cell, lambda: field.energy(weights)
        )
        if not self.iterations:
            return
        priors = survey.learn("priors", lambda: np.asarray(problem.shares or field.shares()))
        if problem.painted.any():
            painted = pool(problem.painted, costs.cell, np.maximum)
            field = LabelField(costs, np.where(painted > 0, painted - 1, first), self.order)
        state = State(
            field.labels,
            lambda: field.probabilities(weights),
            costs.cell,
            lambda: field.energy(weights),
        )
        for cycle in range(self.iterations):
            weights = self._weights(cycle, span, field)
            if self.energy == "scaled" and cycle >= self.penalty_after:
                shares = survey.learn(("shares", cycle), field.shares)
                now, before = np.maximum([shares, priors], self.least_share)
                weights = weights._replace(penalties=np.log(now / before))
            field.sweep(weights)
            yield state

    def halo(self, spacing: Spacing, cell: Triple) -> Triple:
        farthest = np.abs(neighbourhood(spacing.of_cells(cell), self.order)).max(axis=0)
        # Within a cycle, a change passes from each colour to the next.
        reach = np.minimum(self.iterations * farthest * np.prod(farthest + 1), _REACH)
        return triple(reach * cell)

    def _weights(self, cycle: int, span: tuple[float, float], field: LabelField) -> Weights:
        # The paper's data term, equation 3, is twice a cost.
        (low, high), data, neighbour = span, 2.0, 2 * self.beta
        match self.energy:
            case "data only":
                neighbour = 0.0
            case "deng-clausi":
                data *= self.fading_weight * self.fading_rate**cycle + self.lasting_weight
            case "scaled" if high > low:
                data = neighbour * field.neighbours / (high - low)
        return Weights(data, low, neighbour, np.zeros(field.classes))


class Terms(NamedTuple):
    """The energy's terms for each class at each valid cell, (k, n)."""

    data: Floats  # equation 3
    scaled: Floats  # the same, mapped onto the range of the neighbour term
    neighbour: Floats  # equation 2


def energy_terms(costs: Block, solver: ICM, labels: Bytes | None = None) -> Terms:
    """What Figure 2 of the paper shows, for class indices (z, y, x); by default the cheapest."""
    field = LabelField(costs, cheapest(costs.data) if labels is None else labels, solver.order)
    weights = solver.but(energy="scaled")._weights(0, _span(costs), field)
    values = costs.data[:, costs.valid]
    others = field.disagreements()[:, costs.valid].astype(np.float32)
    return Terms(2 * values, weights.data * (values - weights.low), weights.neighbour * others)


def _span(costs: Block) -> tuple[float, float]:
    values = costs.data if costs.valid.all() else costs.data[:, costs.valid]
    return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
