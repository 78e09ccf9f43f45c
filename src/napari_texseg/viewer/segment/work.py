"""What a worker does after each change: read the strokes, learn, and label what is wanted.

Each part is skipped if the last result shows that nothing it rests on has changed.
"""

import math
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from napari_texseg.pipeline.discover import Discovery, discover, regions
from napari_texseg.pipeline.fit import Lesson, fit
from napari_texseg.pipeline.job import Job, Step
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.survey import Survey
from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.segment.subject import Snapshot
from napari_texseg.viewer.segment.trust import Trust
from napari_texseg.viewer.segment.view import Tile, View, all_tiles
from napari_texseg.viewer.segment.warm_up import warm_up

_FIRST_SHOWN = 2  # the solver's step that is smooth enough to show
_PATIENCE = 0.5  # seconds between the later steps that are shown
_EFFORTLESS = 2**22  # pixels of a stack that are labelled whole without being asked


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that decides the model."""

    examples: tuple[Snapshot, ...]
    method: Method
    base: Trained | None = None
    frozen: bool = False  # whether the base is used as it is
    unlabelled: Source | None = None  # whose classes are found, to serve as the base
    count: int | None = None

    @property
    def painted(self) -> list[Snapshot]:
        """The examples whose strokes are learned."""
        return [each for each in self.examples if len(each.strokes) and not self.frozen]

    @property
    def lesson(self) -> tuple[list[Source], list[Strokes]]:
        return [each.source for each in self.painted], [each.strokes for each in self.painted]

    @property
    def search(self) -> object:
        return self.unlabelled and (self.unlabelled.identity, self.method, self.count)

    @property
    def settings(self) -> object:
        return self.method, id(self.base), self.search

    @property
    def key(self) -> object:
        return [each.key for each in self.painted], self.settings


@dataclass(eq=False)
class Result:
    """A model at work on one image. Only the GUI thread fills it in."""

    recipe: Recipe
    target: Snapshot
    discovery: Discovery | None
    job: Job
    counts: dict[Tile, np.ndarray] = field(default_factory=dict)  # of each class's pixels
    survey: Survey | None = None  # of the tile that was finished last
    trust: Trust | None = None

    @property
    def tile_count(self) -> int:
        return len(self.job.source.planes) * len(self.job.tiling.tiles())

    @property
    def complete(self) -> bool:
        return len(self.counts) == self.tile_count


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    target: Snapshot
    view: View
    previous: Result | None
    shown: frozenset[Tile]  # the previous result's tiles that need no more work
    retrain: bool
    whole: bool
    probabilities: bool


class Painted(NamedTuple):
    """What the strokes were found to hold."""

    pixels: Mapping[int, int] = MappingProxyType({})  # of each class, on all the images
    images: int = 0  # that have strokes
    notes: Sequence[str] = ()
    learned: bool = False  # whether the result is of these strokes and settings


class Piece(NamedTuple):
    tile: Tile
    labels: np.ndarray
    probabilities: np.ndarray | None = None
    counts: np.ndarray | None = None  # only a tile's last piece has these
    survey: Survey | None = None


class Draft(NamedTuple):
    tile: Tile
    labels: np.ndarray


class Found(NamedTuple):
    """The regions of a method that finds them without learning a model."""

    labels: np.ndarray


Update = Painted | Draft | Result | Piece | Found | Progress | None


def update(request: Request | None) -> Generator[Update, None, bool]:
    """Yields what there is to show, and returns whether there is a model to label with."""
    if request is None:
        yield from warm_up()
        return False
    recipe, target, result = request.recipe, request.target, request.previous
    learned = bool(result and (result.recipe.key, result.target.key) == (recipe.key, target.key))
    pixels = _painted_pixels(recipe)
    yield Painted(pixels, len(recipe.painted), target.notes, learned)
    shown = request.shown
    if request.retrain and not learned:
        result, shown = None, frozenset()
        if len(pixels) > 1 or recipe.base or recipe.unlabelled:
            yield from warm_up()
            yield Progress("Finding classes…" if recipe.unlabelled else "Segmenting…")
            if recipe.unlabelled and recipe.method.clusterer.final:
                yield Found(regions(target.source, recipe.method, recipe.count))
                return False
            if request.previous:
                yield from _draft(request, request.previous)
            yield (result := _learn(recipe, target, request.previous))
    if result is None:
        yield from warm_up()
        return False
    yield from _label(result, request, shown)
    return True


def _painted_pixels(recipe: Recipe) -> dict[int, int]:
    ids = sorted({label for example in recipe.examples for label in example.strokes.ids})
    return {
        label: sum(int(np.count_nonzero(each.strokes.labels == label)) for each in recipe.examples)
        for label in ids
    }


def _draft(request: Request, previous: Result) -> Iterator[Draft | None]:
    """A quick first answer to a stroke: the last result's choices, and no rehearsal."""
    recipe, target, model = request.recipe, request.target, previous.job.model
    same = (recipe.settings, target.source) == (previous.recipe.settings, previous.target.source)
    tile = request.view.middle(previous.job)
    if not (same and tile and recipe.painted and model.method.classifier.transductive):
        return
    base = previous.discovery.model if previous.discovery else recipe.base
    quick = replace(Lesson.of(*recipe.lesson, model.method, base), sheets=()).learn()
    survey = previous.survey if quick.classes == model.classes else None
    for step in Job(quick, target.source, target.strokes).steps(*tile, survey or Survey()):
        if step.iteration == _FIRST_SHOWN:
            break
        yield None
    yield Draft(tile, step.labels)


def _learn(recipe: Recipe, target: Snapshot, previous: Result | None) -> Result:
    discovery, base = None, recipe.base
    if recipe.unlabelled:
        known = previous.discovery if previous and previous.recipe.search == recipe.search else None
        discovery = known or discover(recipe.unlabelled, recipe.method, recipe.count)
        base = discovery.model
    if previous and previous.recipe.key == recipe.key:
        model = previous.job.model
    else:
        model = fit(*recipe.lesson, recipe.method, base)
    pinned = target.strokes
    if discovery and not recipe.painted and target.source is recipe.unlabelled:
        pinned = discovery.strokes  # as `segment` without labels does
    return Result(recipe, target, discovery, Job(model, target.source, pinned))


def _label(result: Result, request: Request, shown: frozenset[Tile]) -> Iterator[Update]:
    job = result.job
    tiles = [tile for tile in request.view.tiles(job) if tile not in shown]
    # Where there are drafts, an early step would only flicker between them and the result.
    last = time.monotonic() if job.model.method.classifier.transductive else -math.inf
    if preview := request.view.preview(job, tiles):
        step = yield from _pieces(job.steps(*preview, Survey()), preview, last)
        yield Piece(preview, step.labels)
    if request.whole or math.prod(job.source.shape) <= _EFFORTLESS:
        done = {*tiles, *(result.counts if request.whole else shown)}
        tiles += [tile for tile in all_tiles(job) if tile not in done]
    for number, tile in enumerate(tiles):
        if len(tiles) > 1:
            yield Progress(f"Segmenting part {number + 1} of {len(tiles)}…", number, len(tiles))
        survey = Survey() if job.surveys_itself(tile.window.shape) else job.survey(tile.plane)
        step = yield from _pieces(
            job.steps(*tile, survey), tile, math.inf if preview or number else last
        )
        labels = step.labels
        counts = np.array([np.count_nonzero(labels == label) for label in step.classes])
        probabilities = step.probabilities if request.probabilities else None
        yield Piece(tile, labels, probabilities, counts, survey)


def _pieces(steps: Iterator[Step], tile: Tile, shown: float) -> Generator[Update, None, Step]:
    """Run a solver, showing a step if the last was `shown` long ago, and return its last."""
    for step in steps:
        if step.iteration >= _FIRST_SHOWN and time.monotonic() - shown > _PATIENCE:
            yield Piece(tile, step.labels)
            shown = time.monotonic()
        else:
            yield None  # a chance to be cancelled
    return step
