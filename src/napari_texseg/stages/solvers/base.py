from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from napari_texseg.stages.block import Block, Bytes, Floats, Spacing, Triple
from napari_texseg.stages.settings import Stage
from napari_texseg.stages.survey import Survey


@dataclass(frozen=True)
class Problem:
    """What a solver is given. It needs only the costs: the rest may help."""

    costs: Block  # negative log-probabilities, one plane for each class
    image: Block  # on pixels; the features stand in where there is no image
    features: Block  # on the costs' grid; the costs stand in where there are no features
    painted: Bytes  # on pixels: 0, or 1 + the index of the class
    shares: tuple[float, ...] | None = None  # of the classes, if clustering found them


@dataclass(frozen=True)
class State:
    """A solver's answer so far. Ask for its arrays before taking the next step."""

    labels: Callable[[], Bytes]  # (z, y, x) class indices
    probabilities: Callable[[], Floats]  # (k, z, y, x)
    cell: Triple  # the pixels that share one value
    energy: Callable[[], float] | None = None


class Solver(Stage, frozen=True):
    """An iterative spatial step."""

    iterations: int

    @abstractmethod
    def steps(self, problem: Problem, survey: Survey) -> Iterator[State]:
        """The state without any spatial step, and then the state after each."""

    @abstractmethod
    def halo(self, spacing: Spacing, cell: Triple) -> Triple:
        """How far, in pixels, the costs noticeably affect a label."""
