"""What a worker does after each change: read the strokes, learn, and label what is wanted.

Each part is skipped if the last result shows that nothing it rests on has changed.
"""

import math
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from napari_texseg import samples
from napari_texseg.api.segmentation import segment
from napari_texseg.pipeline.discover import Discovery, discover, regions
from napari_texseg.pipeline.fit import fit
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

_FIRST_SHOWN = 2  # the solver's step that is smooth enough to show
_PATIENCE = 0.5  # seconds between the later steps that are shown
_EFFORTLESS = 2**22  # pixels of a stack that are labelled whole without being asked
_COMPILING = "Compiling, once after installing. You can paint meanwhile."

_compiled = threading.Event()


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
    def key(self) -> object:
        return [each.key for each in self.painted], self.method, id(self.base), self.search


@dataclass(eq=False)
class Result:
    """A model at work on one image. Only the GUI thread fills it in."""

    recipe: Recipe
    target: Snapshot
    discovery: Discovery | None
    job: Job
    counts: dict[Tile, np.ndarray] = field(default_factory=dict)  # of each class's pixels
    survey: Survey = field(default_factory=Survey)  # of the tile that was finished last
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


class Found(NamedTuple):
    """The regions of a method that finds them without learning a model."""

    labels: np.ndarray


Update = Painted | Result | Piece | Found | Progress | None


def update(request: Request | None) -> Generator[Update, None, bool]:
    """Yields what there is to show, and returns whether there is a model to label with."""
    if request is None:
        return (yield from _warm_up())
    recipe, target, result = request.recipe, request.target, request.previous
    learned = bool(result and (result.recipe.key, result.target.key) == (recipe.key, target.key))
    pixels = _painted_pixels(recipe)
    yield Painted(pixels, len(recipe.painted), target.notes, learned)
    shown = request.shown
    if request.retrain and not learned:
        result, shown = None, frozenset()
        if len(pixels) > 1 or recipe.base or recipe.unlabelled:
            text = "Finding classes…" if recipe.unlabelled else "Segmenting…"
            yield Progress(text if _compiled.is_set() else _COMPILING)
            if recipe.unlabelled and recipe.method.clusterer.final:
                yield Found(regions(target.source, recipe.method, recipe.count))
                return False
            yield (result := _learn(recipe, target, request.previous))
    if result is None:
        return (yield from _warm_up())
    yield from _label(result, request, shown)
    _compiled.set()
    return True


def _warm_up() -> Generator[Progress, None, bool]:
    """Compile or load the default method's kernels while the user is still painting."""
    if not _compiled.is_set():
        yield Progress(_COMPILING)
        sample = samples.load("mosaic")
        segment(sample.image[::2, ::2], sample.strokes[::2, ::2])
        _compiled.set()
    return False


def _painted_pixels(recipe: Recipe) -> dict[int, int]:
    ids = sorted({label for example in recipe.examples for label in example.strokes.ids})
    return {
        label: sum(int(np.count_nonzero(each.strokes.labels == label)) for each in recipe.examples)
        for label in ids
    }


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
    if preview := request.view.preview(job, tiles):
        step = yield from _pieces(job.steps(*preview, Survey()), preview, early=True)
        yield Piece(preview, step.labels)
    if request.whole or math.prod(job.source.shape) <= _EFFORTLESS:
        done = {*tiles, *(result.counts if request.whole else shown)}
        tiles += [tile for tile in all_tiles(job) if tile not in done]
    for number, tile in enumerate(tiles):
        if len(tiles) > 1:
            yield Progress(f"Segmenting part {number + 1} of {len(tiles)}…", number, len(tiles))
        survey = Survey() if job.surveys_itself(tile.window.shape) else job.survey(tile.plane)
        step = yield from _pieces(job.steps(*tile, survey), tile, early=not (preview or number))
        labels = step.labels
        counts = np.array([np.count_nonzero(labels == label) for label in step.classes])
        probabilities = step.probabilities if request.probabilities else None
        yield Piece(tile, labels, probabilities, counts, survey)


def _pieces(steps: Iterator[Step], tile: Tile, early: bool) -> Generator[Update, None, Step]:
    """Run a solver, showing some `early` steps if asked, and return its last."""
    shown = -math.inf
    for step in steps:
        if early and step.iteration >= _FIRST_SHOWN and time.monotonic() - shown > _PATIENCE:
            yield Piece(tile, step.labels)
            shown = time.monotonic()
        else:
            yield None  # a chance to be cancelled
    return step
