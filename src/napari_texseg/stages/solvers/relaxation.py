"""Probabilistic relaxation (Hsiao 1987, chapters 4 and 6)."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.probabilities import likeliest, softmin
from napari_texseg.stages.solvers.base import Problem, Solver, State
from napari_texseg.stages.solvers.lattice import Lattice
from napari_texseg.stages.solvers.relaxation_update import Updater
from napari_texseg.stages.survey import Survey
from napari_texseg.stages.threads import kernel, spread

_LEAST_RATIO = 1e-6  # for classes that never meet, where the thesis divides 0 by 0
_REACH = 16  # influence spreads like diffusion, far slower than a pixel an iteration


class Relaxation(Solver, frozen=True):
    """Neighbours reinforce the classes that they are usually seen beside."""

    iterations: int = Field(25, ge=0, le=10_000, description="How many updates to make.")
    threshold: float = Field(
        0.0,
        ge=0,
        le=0.5,
        description="Starting probabilities below this become 0. Pixels that are left with one "
        "class are skipped, which is faster.",
    )

    multiplies: ClassVar[bool]

    @abstractmethod
    def _from_ratios(self, ratios: np.ndarray) -> np.ndarray:
        """The coefficients, from how much more often than by chance two classes are neighbours."""

    def starting_probabilities(self, costs: Block) -> Floats:
        probabilities = softmin(costs.data)
        if self.threshold:
            probabilities *= probabilities >= np.minimum(self.threshold, probabilities.max(axis=0))
            probabilities /= probabilities.sum(axis=0)
        return probabilities

    def coefficients(self, costs: Block) -> np.ndarray:
        """Compatibilities: (neighbour in reading order, own class, neighbour's class)."""
        lattice = Lattice.around(costs)
        field = lattice.embed(self.starting_probabilities(costs))
        return self._from_ratios(_statistics(field, lattice)[1])

    def steps(self, problem: Problem, survey: Survey) -> Iterator[State]:
        lattice, cell = Lattice.around(problem.costs), problem.costs.cell
        field = lattice.embed(self.starting_probabilities(problem.costs))
        state = State(
            lambda: lattice.extract(likeliest(field)), lambda: lattice.extract(field), cell
        )
        yield state
        if not self.iterations:
            return
        shares, ratios = survey.learn("compatibility", lambda: _statistics(field, lattice))
        if self.multiplies:
            # A missing neighbour that holds the overall shares supports every class alike.
            field[:, ~lattice.valid] = shares[:, None]
        updater = Updater(field, lattice, self._from_ratios(ratios), self.multiplies)
        for _ in range(self.iterations):
            field = updater.step()
            yield state

    def halo(self, spacing: Spacing, cell: Triple) -> Triple:
        return triple(np.multiply(spacing.steps(min(self.iterations, _REACH)), cell))


class Peleg(Relaxation, frozen=True):
    """Peleg's relaxation: the mean of the estimates that each neighbour gives."""

    kind: Literal["peleg"] = "peleg"
    multiplies: ClassVar[bool] = True

    def _from_ratios(self, ratios: np.ndarray) -> np.ndarray:
        return ratios


class RHZ(Relaxation, frozen=True):
    """Rosenfeld, Hummel and Zucker's relaxation, with mutual information as compatibility."""

    kind: Literal["rhz"] = "rhz"
    multiplies: ClassVar[bool] = False

    def _from_ratios(self, ratios: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(ratios).clip(-5, 5) / 5)


def _statistics(field: Floats, lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Class shares, and each neighbour's joint probabilities over those of chance."""
    shares = field.sum(axis=1).astype(np.float64) / max(np.count_nonzero(lattice.valid), 1)
    forward = lattice.offsets[len(lattice.offsets) // 2 :]
    pieces = spread(
        lambda a, b: _pair_sums(field, forward, a, b), field.shape[1] - forward[-1], 1 << 16
    )
    joint = np.sum(pieces, axis=0)
    joint /= np.maximum(joint.sum(axis=(1, 2), keepdims=True), 1)
    joint = np.concatenate([joint[::-1].transpose(0, 2, 1), joint])
    chance = np.maximum(np.outer(shares, shares), 1e-20)
    return shares, np.maximum(joint / chance, _LEAST_RATIO)


@kernel
def _pair_sums(field: Floats, offsets: np.ndarray, start: int, stop: int) -> np.ndarray:
    """`field @ field.T` at each offset. BLAS is several times slower on so few rows."""
    sums = np.zeros((len(offsets), len(field), len(field)))
    for first in range(start, stop, 1024):
        for n, own, other in np.ndindex(sums.shape):
            here, there, total = np.uintp(first), np.uintp(first + offsets[n]), np.float32(0)
            for x in range(np.uintp(min(1024, stop - first))):
                total += field[own, here + x] * field[other, there + x]
            sums[n, own, other] += total
    return sums
