"""Phases 2 and 3: survey an image, then label it tile by tile."""

import collections
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from napari_texseg.pipeline.normalisation import Exposure
from napari_texseg.pipeline.patch import Patch
from napari_texseg.pipeline.places import Place, Window
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.tiling import Tiling
from napari_texseg.pipeline.trained import Trained
from napari_texseg.stages.block import Block, Floats, Mask, Triple, expand, triple
from napari_texseg.stages.reducers.base import project
from napari_texseg.stages.solvers.base import Problem, State
from napari_texseg.stages.survey import Survey


@dataclass(frozen=True)
class Step:
    """A solver's answer so far, on pixels. Ask for its arrays before taking the next step."""

    iteration: int
    classes: tuple[int, ...]
    _state: State
    _valid: Mask
    _crop: tuple[int | slice, ...]

    @property
    def labels(self) -> np.ndarray:
        """Class ids, and 0 where the image is not valid."""
        ids = np.array(self.classes, np.min_scalar_type(self.classes[-1]))
        indices = self._state.labels()
        consecutive = self.classes[-1] == len(self.classes)
        return self._on_pixels(indices + np.uint8(1) if consecutive else ids[indices])

    @property
    def probabilities(self) -> Floats:
        """One plane for each of `classes`; all are 0 where the image is not valid."""
        return self._on_pixels(self._state.probabilities())

    @property
    def energy(self) -> float | None:
        """What the solver is lowering, if it is that kind of solver."""
        return self._state.energy() if self._state.energy else None

    def _on_pixels(self, values: np.ndarray) -> np.ndarray:
        values = expand(values, self._state.cell, triple(self._valid.shape))
        return np.multiply(values[..., *self._crop], self._valid[self._crop])


def last(steps: Iterator[Step]) -> Step:
    return collections.deque(steps, maxlen=1)[0]


def features_of(model: Trained, patch: Patch) -> Block:
    """What the model's classes were learned on."""
    features = patch.described(model.method)
    return features if model.projection is None else project(features, model.projection)


def apply(model: Trained, patch: Patch, survey: Survey) -> Iterator[State]:
    """The solver's states on a patch. They fill the survey with whatever it lacks."""
    features = features_of(model, patch)
    costs = features.holding(model.learned.costs(features, survey))
    problem = Problem(costs, patch.image, features, patch.painted, model.shares)
    return model.method.solver.steps(problem, survey)


class Job:
    """A model at work on one image. Making it checks that they suit each other."""

    def __init__(self, model: Trained, source: Source, strokes: Strokes | None = None) -> None:
        self.model = model
        self.source = model.geometry.conform(source)
        self.strokes = strokes or Strokes.none()
        self.tiling = Tiling(self.source, model.method, model.geometry.spacing, len(model.classes))
        if unknown := sorted(set(self.strokes.ids) - set(model.classes)):
            raise ValueError(
                f"Label {unknown[0]} is painted, but the model knows only {list(model.classes)}. "
                "Train the model further on these strokes first."
            )
        exposure = Exposure.of(self.source, self.tiling.sample())
        self.normalisation = model.normalisation.converted_for(exposure)
        self.normalisation.check_range(exposure)
        self._surveys: dict[int, Survey] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def reading(self, source: Source) -> "Job":
        """The same job, which reads the same pixels from elsewhere."""
        job = object.__new__(Job)
        vars(job).update(vars(self), source=source)
        return job

    def patch(self, places: tuple[Place, ...]) -> Patch:
        spacing, ids = self.model.geometry.spacing, self.model.classes
        return Patch(self.source, places, self.normalisation, spacing, self.strokes, ids)

    def surveys_itself(self, core: Triple) -> bool:
        """Whether a core of this shape is all that its plane's survey would read."""
        return self.tiling.small and core == self.source.extent

    def survey(self, plane: int) -> Survey:
        """What a plane's tiles share. It rests on a fixed sample, whatever the tiles are."""
        with self._lock:
            if plane not in self._surveys:
                survey = Survey()
                collections.deque(
                    apply(self.model, self.patch(self.tiling.sample([plane])), survey), 0
                )
                self._surveys[plane] = survey
            return self._surveys[plane]

    def steps(self, plane: int, core: Window, survey: Survey | None = None) -> Iterator[Step]:
        """The steps that label a window of a plane, with arrays of its spatial axes.

        An empty `survey` gives a quick preview, from what the window itself shows.
        """
        place = self.tiling.place(plane, core)
        if survey is None:
            survey = Survey() if self.surveys_itself(core.shape) else self.survey(plane)
        patch = self.patch((place,))
        depth, *crop = core.inside(place.window)
        index = (depth if self.source.spatial_dims == 3 else 0, *crop)
        for iteration, state in enumerate(apply(self.model, patch, survey)):
            yield Step(iteration, self.model.classes, state, patch.image.valid, index)

    def results(self, tile: int | None = None) -> Iterator[tuple[tuple[slice, ...], Step]]:
        """Each tile's last step, and where it belongs in an array of the source's shape."""
        for plane in self.source.planes:
            for core in self.tiling.tiles(tile):
                yield self.source.index(plane, core), last(self.steps(plane, core))

    def labels(self, tile: int | None = None) -> np.ndarray:
        out = np.empty(self.source.shape, self.model.label_dtype)
        for index, step in self.results(tile):
            out[index] = step.labels
        return out

    def probabilities(self, tile: int | None = None) -> Floats:
        out = np.empty((len(self.model.classes), *self.source.shape), np.float32)
        for index, step in self.results(tile):
            part = out[:, *index]
            part[...] = step.probabilities.reshape(part.shape)
        return out
