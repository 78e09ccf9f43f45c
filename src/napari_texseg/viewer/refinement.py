"""The state of the Refine dock: a stepper on layers, which starts afresh when they change."""

import time
import zlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from napari_texseg.api import stages
from napari_texseg.api.segmentation import trained_job
from napari_texseg.api.stack import Stack
from napari_texseg.api.stepping import Record, Stepper
from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.pipeline.job import Step, features_of
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.block import Block
from napari_texseg.stages.probabilities import costs_of
from napari_texseg.stages.solvers import Solver
from napari_texseg.stages.solvers.icm import ICM, energy_terms
from napari_texseg.stages.survey import Survey
from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.results import Planes, Regions

_FRAME_SECONDS = 0.1  # a quick solver must not flood the window with frames
_BINS = 48
_HELD = 3  # sets of probabilities: the first, the last and the present
REFINED, MISCLASSIFIED, REFINED_PROBABILITIES = "refined", "misclassified", "refined probabilities"

Histograms = dict[str, tuple[np.ndarray, np.ndarray]]
"""For each of ICM's terms, the count in each bin, and the bins' edges."""


@dataclass(frozen=True)
class Plan:
    """A solver on probabilities, or a whole method on an image and its strokes or `count`."""

    excerpt: Excerpt
    settings: Solver | Method
    classes: tuple[int, ...] = ()  # of the probabilities; 1, 2, 3... by default
    strokes: Drawing | None = None  # with probabilities, the labels to set out from
    count: int | None = None
    truth: Drawing | None = None
    matched: bool = False  # whether the classes are clusters

    @property
    def solver(self) -> Solver:
        return self.settings.solver if isinstance(self.settings, Method) else self.settings


class Frame(NamedTuple):
    """An iteration to show. The worker never changes it again."""

    plan: Plan
    iteration: int
    records: tuple[Record, ...]
    results: list[Planes | Regions]
    histograms: Histograms
    complete: bool  # whether the records reach the solver's end


class Wanted(NamedTuple):
    """The layers to give beside the labels."""

    probabilities: bool = False
    misclassified: bool = False


Frames = Generator[Frame | Progress | None, None, None]


class Refinement:
    """Its generators may run on any thread, one at a time, and be dropped at any `yield`."""

    def __init__(self) -> None:
        self.stepper: Stepper | None = None
        self._plan: Plan
        self._inputs: object = None
        self._histograms: Histograms = {}

    def advance(self, plan: Plan, iteration: int | None, wanted: Wanted) -> Frames:
        """Go to an iteration, or to the end. After any change of input, a step is the first."""
        excerpt, given = plan.excerpt, plan.strokes
        values, truth = excerpt.values(), excerpt.labels(plan.truth) if plan.truth else None
        whole = isinstance(plan.settings, Method)
        strokes = excerpt.strokes(given) if given and whole else None
        labels = excerpt.labels(given) if given and not whole else None
        painted = () if strokes is None else (strokes.positions, strokes.labels)
        arrays = values, np.ma.getmask(values), truth, labels, *painted
        choices = plan.settings, plan.classes, plan.count, excerpt.box, excerpt.reading
        inputs = [*map(_checksum, arrays), *choices, excerpt.placement.source]
        if self.stepper is None or inputs != self._inputs:
            self.stepper = None
            yield Progress("Preparing the first iteration…")
            if isinstance(plan.settings, Method):
                start, costs = _on_image(plan, plan.settings, strokes)
            else:
                start, costs = _on_probabilities(plan, values, labels)
            yield None
            stepper, solver = Stepper(start, truth, plan.matched), plan.solver
            self._histograms = _histograms(costs(), solver) if isinstance(solver, ICM) else {}
            self.stepper, self._inputs = stepper, inputs
            iteration = iteration and 1
        self._plan = plan
        yield from self.revisit(iteration, wanted)

    def reset(self, plan: Plan, wanted: Wanted) -> Frames:
        self.stepper = None
        yield from self.advance(plan, 0, wanted)

    def stay(self, wanted: Wanted) -> Frames:
        """Show the iteration that has been reached."""
        if self.stepper:
            yield from self.revisit(self.stepper.iteration, wanted)

    def revisit(self, iteration: int | None, wanted: Wanted) -> Frames:
        """Go to an iteration without a look at the inputs."""
        if (stepper := self.stepper) is None:
            return
        total, shown = self._plan.solver.iterations, time.monotonic()
        try:
            for _ in stepper.walk(iteration):
                yield None
                if time.monotonic() - shown > _FRAME_SECONDS:
                    yield Progress(f"Iteration {stepper.iteration}…", stepper.iteration, total)
                    yield self._frame(stepper, wanted._replace(probabilities=False))
                    shown = time.monotonic()
            if wanted.probabilities and stepper.iteration < len(stepper.records) - 1:
                yield self._frame(stepper, wanted._replace(probabilities=False))
                yield Progress("Computing its probabilities again…")
                yield from stepper.replay()
            yield self._frame(stepper, wanted)
        except Exception:
            self.stepper = None  # a solver that has failed cannot go on
            raise

    def _frame(self, stepper: Stepper, wanted: Wanted) -> Frame:
        shape, classes = self._plan.excerpt.shape, stepper.classes
        results: list[Planes | Regions] = [Regions(REFINED, stepper.labels.reshape(shape), classes)]
        if wanted.probabilities:
            planes = stepper.probabilities.reshape(-1, *shape)
            results.append(Planes(REFINED_PROBABILITIES, planes, classes=classes))
        if wanted.misclassified and (wrong := stepper.misclassified) is not None:
            results.append(Regions(MISCLASSIFIED, wrong.reshape(shape).view(np.uint8), (1,)))
        return Frame(
            self._plan,
            stepper.iteration,
            tuple(stepper.records),
            results,
            self._histograms,
            stepper.complete,
        )


_Start = tuple[Callable[[], Iterator[Step]], Callable[[], Block]]  # the steps, and their costs


def _on_image(plan: Plan, method: Method, strokes: Strokes | None) -> _Start:
    excerpt = plan.excerpt
    job = trained_job(excerpt.source, strokes, method, plan.count if strokes is None else None)
    excerpt.check_room(_HELD * len(job.model.classes))
    (plane,), window = excerpt.planes, excerpt.window

    def costs() -> Block:
        features = features_of(job.model, job.patch((job.tiling.place(plane, window),)))
        return features.holding(job.model.learned.costs(features, Survey()))

    return lambda: job.steps(plane, window), costs


def _on_probabilities(plan: Plan, values: np.ndarray, labels: np.ndarray | None) -> _Start:
    solver, reading, ids = plan.solver, plan.excerpt.reading, plan.classes or None
    plan.excerpt.check_room(_HELD * len(values))
    values = values.copy()  # the way back must not depend on what becomes of the layer

    def costs() -> Block:
        block = Stack.of_planes(values, None, solver, reading).only().image
        return block.holding(costs_of(block.data))

    return lambda: stages.refine(values, solver, classes=ids, labels=labels, **reading), costs


def _histograms(costs: Block, solver: ICM) -> Histograms:
    terms = energy_terms(costs, solver)._asdict()
    return {name: np.histogram(values.astype(float), _BINS) for name, values in terms.items()}


def _checksum(array: Any) -> object:
    return None if array is None else (array.shape, zlib.crc32(np.ascontiguousarray(array).data))
