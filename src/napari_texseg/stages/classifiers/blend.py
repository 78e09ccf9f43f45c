"""The default classifier: one judge of fine texture and one of context, weighed by a trial."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.classifiers.base import Classifier, ClassModel, all_moments
from napari_texseg.stages.classifiers.landmarks import Landmarks
from napari_texseg.stages.classifiers.student import Students
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.features.texture import GRAIN, SPOT, SURROUNDINGS, TONE
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.survey import Survey

_SAMPLES_PER_CLASS = 600  # that the landmarks and the trial rest on
_TONE_DRIFT = 0.15  # of the image's spread: lighting varies more than a few strokes show
_DECISIVE = 8.0  # the difference in log-likelihood past which the grain is as good as certain
_MARGIN = 1.5
_STRANGE = 25.0  # the excess surprise at which a cell has a quarter of its say
_CERTAIN = 4.0  # the cost of a class that both judges rule out
_CONFUSIONS = (0.09, 0.24)
_GRAIN_WEIGHTS = (0.9, 0.2)
_PRIOR = 0.15


class Blended(ClassModel, frozen=True):
    kind: Literal["blended"] = "blended"
    grain_weight: float = Field(ge=0, le=1)
    grain: tuple[NonNegativeInt, ...] = Field(min_length=1)  # the planes that each judge reads
    context: tuple[NonNegativeInt, ...] = Field(min_length=1)
    tones: tuple[NonNegativeInt, ...]
    landmarks: Landmarks

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        classes, planes = self.moments.means.shape
        shape = len(self.landmarks.weights), self.landmarks.scale.size
        if max(self.grain + self.context) >= planes or shape != (classes, len(self.context)):
            raise ValueError("the landmarks are not of these classes and features")
        return self

    def costs(self, features: Block, survey: Survey) -> Floats:
        flat = features.data.reshape(len(features.data), -1)
        students = _students(self.moments, self.grain, self.tones)
        surprise = students.surprise(flat[list(self.grain)])
        scores = self.landmarks.scores(flat[list(self.context)])
        costs = self.grain_weight * _bounded(surprise / _DECISIVE)
        costs += (1 - self.grain_weight) * _bounded(-_MARGIN * scores)
        # Borders, and whatever else is like no stroke, are better left to their neighbours.
        excess = (surprise - students.usual.astype(np.float32)[:, None]).min(axis=0)
        say = (1 + np.maximum(excess, 0) / _STRANGE) ** -2
        valid = features.valid.ravel()
        costs *= say / survey.learn(
            "mean say", lambda: float(say[valid].mean()) if valid.any() else 1.0
        )
        costs = costs.reshape(-1, *features.shape)
        shares = survey.learn("class shares", lambda: _shares(costs, features))
        strength = _PRIOR * max(_GRAIN_WEIGHTS[0] - self.grain_weight, 0)
        costs -= (strength * np.log(shares + 0.01)).astype(np.float32)[:, None, None, None]
        costs *= _CERTAIN
        return costs


class Blend(Classifier, frozen=True):
    """Judges each cell by its fine texture and by its context, and blends the two."""

    kind: Literal["blend"] = "blend"
    grain_weight: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How much fine, oriented texture counts, against brightness, colour and "
        "surroundings in any orientation. By default, by how well it tells held-out strokes apart.",
    )

    def learn(self, samples: Samples, previous: ClassModel | None = None) -> Blended:
        moments = all_moments(samples, previous)
        grain, context, tones = _roles(samples)
        few = _thinned(samples)
        values = few.values[:, context]
        classes = np.searchsorted(moments.ids, few.ids)[few.classes]
        masses = (np.bincount(samples.classes) / np.maximum(np.bincount(few.classes), 1))[
            few.classes
        ]
        weight = self.grain_weight
        if isinstance(previous, Blended):
            # The earlier landmarks stand in for the samples that they were drawn from.
            earlier = np.array(previous.landmarks.classes)
            values = np.r_[previous.landmarks.points, values]
            classes = np.r_[np.searchsorted(moments.ids, previous.moments.ids)[earlier], classes]
            masses = np.r_[previous.moments.counts[earlier] / np.bincount(earlier)[earlier], masses]
            weight = previous.grain_weight if weight is None else weight
        if weight is None:
            weight = float(np.interp(_confusion(few, grain, tones), _CONFUSIONS, _GRAIN_WEIGHTS))
        return Blended(
            moments=moments,
            grain_weight=round(weight, 2),
            grain=grain,
            context=context,
            tones=tones,
            landmarks=Landmarks.fit(values, classes, masses),
        )

    def informed(self, learned: ClassModel) -> Self:
        return self.but(grain_weight=learned.grain_weight) if isinstance(learned, Blended) else self


def _roles(samples: Samples) -> tuple[tuple[int, ...], ...]:
    """The planes of the grain, of the context, and of tone. Other families' go to both judges."""
    names = samples.names or ("",) * samples.values.shape[1]
    views = [name.partition(":")[0] for name in names]
    return (
        tuple(n for n, view in enumerate(views) if view not in (SPOT, SURROUNDINGS)),
        tuple(n for n, view in enumerate(views) if view != GRAIN),
        tuple(n for n, name in enumerate(names) if name.endswith(f": {TONE}")),
    )


def _students(moments: Moments, grain: tuple[int, ...], tones: tuple[int, ...]) -> Students:
    return Students.of(moments, np.array(grain), _TONE_DRIFT * np.isin(grain, tones))


def _bounded(costs: Floats) -> Floats:
    """From 0 for the best class toward 1, so that no one cell can outvote a region."""
    return np.asarray(1 - np.exp(np.maximum(costs.min(axis=0) - costs, -20)))


def _shares(costs: Floats, features: Block) -> np.ndarray:
    from napari_texseg.stages.features.texture import gaussian_taps
    from napari_texseg.stages.filters import correlate
    from napari_texseg.stages.probabilities import cheapest

    taps = [np.ones(1), gaussian_taps(2), gaussian_taps(2)]
    labels = cheapest(np.stack([correlate(plane, taps) for plane in costs]))[features.valid]
    return np.bincount(labels, minlength=len(costs)) / max(len(labels), 1)


def _thinned(samples: Samples) -> Samples:
    groups = (np.flatnonzero(samples.classes == index) for index in range(len(samples.ids)))
    steps = np.arange(_SAMPLES_PER_CLASS)
    kept = [rows[np.unique(steps * len(rows) // len(steps))] for rows in groups if len(rows)]
    return samples.where(np.concatenate(kept))


def _confusion(samples: Samples, grain: tuple[int, ...], tones: tuple[int, ...]) -> float:
    """How often the grain of one half of each class's paint mistakes the other half's class.

    It is the mean over pairs of classes, so 0.5 is chance however many there are.
    """
    counts = np.bincount(samples.classes, minlength=len(samples.ids))
    judged = np.flatnonzero(counts > 1)
    if len(judged) < 2:
        return 0.5
    first = np.zeros(len(samples.classes), bool)
    for index in judged:
        rows = np.flatnonzero(samples.classes == index)
        along = samples.cells[rows, samples.cells[rows].std(axis=0).argmax()]
        first[rows[np.lexsort((along, samples.examples[rows]))[: len(rows) // 2]]] = True
    wrong = np.zeros(len(first))
    for held in (first, ~first):
        students = _students(Moments.of(samples.where(~held)), grain, tones)
        surprise = students.surprise(samples.values[held][:, grain].T)
        own = surprise[samples.classes[held], np.arange(held.sum())]
        wrong[held] = (surprise[judged] < own).sum(axis=0) / (len(judged) - 1)
    return float(np.mean(np.bincount(samples.classes, wrong)[judged] / counts[judged]))
