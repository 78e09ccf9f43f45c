"""A spatial solver taken step by step, with its measures and a way back."""

import math
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from napari_texseg.pipeline.job import Step
from napari_texseg.stages.block import Floats, Mask
from napari_texseg.stages.threads import spread

_TINY = np.float32(1e-30)
_GRAIN = 2**16  # values that stay in the cache for all three measures


@dataclass(frozen=True)
class Record:
    """One iteration. Hsiao's three measures (section 4.1.1) are given for each valid pixel."""

    changed: int  # pixels whose label differs from the last iteration's
    change: float  # summed absolute difference from the last iteration's probabilities
    drift: float  # the same from the starting probabilities
    entropy: float
    energy: float | None
    error: float | None  # the share of the pixels with a truth that are wrong
    packed: bytes = field(repr=False)  # the labels, which compress a hundredfold


class Stepper:
    """Moves to any iteration of `start()`, which is `ts.steps` or `ts.refine` with its arguments.

    It keeps every iteration's labels, but only the first and the latest probabilities. Earlier
    ones are computed again from the start. With `matched`, the classes are clusters, and each is
    paired with a class of the truth.
    """

    def __init__(
        self,
        start: Callable[[], Iterator[Step]],
        truth: np.ndarray | None = None,
        matched: bool = False,
    ) -> None:
        self._start = start
        self._steps, self._solved = start(), 0
        self._step = next(self._steps)
        labels = self._step.labels
        self.classes, self.iteration = self._step.classes, 0
        self.records: list[Record] = []
        self.complete = False  # whether `records` reach the solver's end
        self._shape, self._dtype = labels.shape, labels.dtype
        self._first = self._last = self._step.probabilities
        self._truth = None if truth is None else _comparable(np.asarray(truth), labels, matched)
        self._record(labels, labels, self._first)

    def step(self) -> Record:
        """Move on by one iteration."""
        return self.go_to(self.iteration + 1)

    def run(self) -> Record:
        """Move to the last iteration."""
        return self.go_to(None)

    def go_to(self, iteration: int | None) -> Record:
        """Move to an iteration, or as far as the solver goes."""
        deque(self.walk(iteration), 0)
        return self.records[self.iteration]

    def walk(self, iteration: int | None) -> Iterator[None]:
        """Like `go_to`, but it pauses after each of the solver's steps."""
        goal = math.inf if iteration is None else max(iteration, 0)
        self.iteration = int(min(goal, len(self.records) - 1))
        while self.iteration < goal and not self.complete:
            yield from self.replay()
            if (step := next(self._steps, None)) is None:
                self.complete = True
                return
            self._step = step
            self._record(step.labels, self.labels, step.probabilities)
            self.iteration = self._solved = self.iteration + 1
            yield

    def replay(self) -> Iterator[None]:
        """Make `probabilities` quick to get, pausing after each of the solver's steps."""
        if self._solved > self.iteration:
            self._steps, self._solved = self._start(), -1
        while self._solved < self.iteration:
            self._step = next(self._steps)
            self._solved += 1
            yield

    @property
    def labels(self) -> np.ndarray:
        packed = bytearray(zlib.decompress(self.records[self.iteration].packed))
        return np.frombuffer(packed, self._dtype).reshape(self._shape)

    @property
    def probabilities(self) -> Floats:
        if self.iteration == len(self.records) - 1:
            return self._last
        deque(self.replay(), 0)
        return self._step.probabilities

    @property
    def misclassified(self) -> Mask | None:
        """Where the truth has another class, if there is a truth."""
        return None if self._truth is None else (self._truth != 0) & (self._truth != self.labels)

    def _record(self, labels: np.ndarray, before: np.ndarray, probabilities: Floats) -> None:
        pixels, error = max(np.count_nonzero(labels), 1), None
        if (truth := self._truth) is not None:
            error = np.count_nonzero((truth != labels) & (truth != 0)) / np.count_nonzero(truth)
        change, drift, entropy = _measures(probabilities, self._last, self._first) / pixels
        record = Record(
            changed=int(np.count_nonzero(labels != before)),
            change=float(change),
            drift=float(drift),
            entropy=float(entropy),
            energy=self._step.energy,
            error=None if error is None else float(error),
            packed=zlib.compress(labels.tobytes(), 1),
        )
        self.records.append(record)
        self._last = probabilities


def _measures(*probabilities: Floats) -> np.ndarray:
    """The summed distances of the first array from the other two, and its entropy."""
    flat = [each.reshape(-1) for each in probabilities]

    def sums(start: int, stop: int) -> list[float]:
        now, *others = (each[start:stop] for each in flat)
        bounded = np.maximum(now, _TINY)
        entropy = -(bounded * np.log(bounded)).sum()
        return [*(np.abs(now - other).sum() for other in others), entropy]

    return np.asarray(np.sum(spread(sums, len(flat[0]), _GRAIN), axis=0, dtype=float))


def _comparable(truth: np.ndarray, labels: np.ndarray, matched: bool) -> np.ndarray:
    """The truth on the valid pixels, in the ids of the labels."""
    if truth.squeeze().shape != labels.squeeze().shape:
        raise ValueError(f"The truth has shape {truth.shape}, but the image has {labels.shape}.")
    truth = truth.reshape(labels.shape) * (labels != 0)
    if not (known := truth != 0).any():
        raise ValueError("The truth has no labels on this image. Choose another layer, or none.")
    if not matched:
        return truth
    from scipy.optimize import linear_sum_assignment  # slow to load

    ids, rows = np.unique(truth[known], return_inverse=True)
    overlaps = np.zeros((len(ids), int(labels.max())))
    np.add.at(overlaps, (rows, labels[known] - 1), 1)
    paired, clusters = linear_sum_assignment(overlaps, maximize=True)
    partners = np.full(len(ids), -1)  # a class without a cluster is wrong everywhere
    partners[paired] = clusters + 1
    renamed = np.zeros(truth.shape, np.int64)
    renamed[known] = partners[rows]
    return renamed
