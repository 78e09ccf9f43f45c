"""The default classifier: judges of fine texture, of context and of tone, weighed by trials."""

import functools
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.cells import blurred
from napari_texseg.stages.classifiers.base import Classifier, ClassModel, all_moments
from napari_texseg.stages.classifiers.batches import View
from napari_texseg.stages.classifiers.exposure import Bands, Exposures
from napari_texseg.stages.classifiers.landmarks import Landmarks
from napari_texseg.stages.classifiers.looks import classes_of, looks_of
from napari_texseg.stages.classifiers.student import Students
from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.features.texture import GRAIN, RELIEF, SPOT, TONE, Plane
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.probabilities import cheapest
from napari_texseg.stages.survey import Survey

_SAMPLES_PER_CLASS = 6000
_FEW_PER_CLASS = 800  # that the landmarks and the trial rest on
_FEWEST_TONES = 8  # samples of each class, for a trial of their tones
_TONE_DRIFT = 0.25  # of the image's spread: lighting varies more than a few strokes show
_DECISIVE = 8.0  # the difference in log-likelihood past which the grain is as good as certain
_DECISIVE_TONE = 3.0
_MARGIN = 1.2  # the same for the landmarks' scores, inverted
_STRANGE = 15.0  # the excess surprise at which a cell has a quarter of its say
_USUAL_PLANES = 35  # of the grain: surprise grows with more
_CERTAIN = 4.0  # the cost of a class that both judges rule out
_CONFUSIONS = (0.09, 0.24)  # of held-out strokes, at which the grain has these weights:
_GRAIN_WEIGHTS = (0.85, 0.25)
_PRIOR = 0.15  # how much common classes are favoured, for each part of weight that the grain lost


class _Roles(NamedTuple):
    """The planes that each judge reads. Those of other families go to the first two."""

    grain: np.ndarray
    context: np.ndarray
    tone: np.ndarray
    drift: np.ndarray  # of each of the grain's planes
    bands: Bands


@functools.lru_cache(16)
def _roles(names: tuple[str, ...]) -> _Roles:
    planes = [Plane.named(name) for name in names]
    grain = np.flatnonzero([not plane or plane.view == GRAIN for plane in planes])
    context = np.flatnonzero([not plane or plane.view != GRAIN for plane in planes])
    tones = np.array([bool(plane and plane.measure == TONE) for plane in planes])
    spots = [bool(p and p.view == SPOT and p.measure in (TONE, RELIEF)) for p in planes]
    return _Roles(grain, context, np.flatnonzero(spots), _TONE_DRIFT * tones[grain], Bands(names))


class Blended(ClassModel, frozen=True):
    kind: Literal["blended"] = "blended"
    grain_weight: float = Field(ge=0, le=1)
    tone_weight: float = Field(ge=0, le=1)
    names: tuple[str, ...]  # of the features; empty where they are not known
    looks: Moments  # of the grain
    landmarks: Landmarks
    exposures: Exposures | None  # none if the features' response to exposure is not known

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        roles, exposures = _roles(self.names), self.exposures
        shape = len(self.landmarks.weights), len(self.names)
        if (
            shape != self.moments.means.shape
            or not 0 < len(roles.grain) == self.looks.means.shape[1]
            or not np.array_equal(np.unique(classes_of(self.looks)), self.moments.ids)
            or not self.looks.counts.all()
            or self.landmarks.scale.size != len(roles.context)
            or (exposures and exposures.means.shape[1] != len(roles.bands))
            or (exposures and exposures.powers.shape != (2, len(self.names)))
        ):
            raise ValueError("the classifier's parts are not of the same classes and features")
        return self

    def costs(self, features: Block, survey: Survey) -> Floats:
        roles, flat = _roles(self.names), features.data.reshape(len(features.data), -1)
        students, owners = Students.of(self.looks, roles.drift), classes_of(self.looks)

        def by_class(surprise: Floats) -> Floats:
            return np.stack([surprise[owners == label].min(axis=0) for label in self.moments.ids])

        def surprise_of(cells: Floats, view: View) -> Floats:
            return by_class(students.surprise(cells, view.only(roles.grain)))

        view = View.of(np.arange(len(flat)))
        if exposures := self.exposures:
            view = survey.learn(
                "exposure",
                lambda: exposures.correction(
                    features, roles.bands, self.moments.means, surprise_of
                ),
            )
        surprise = students.surprise(flat, view.only(roles.grain))
        scores = self.landmarks.scores(flat, view.only(roles.context))
        costs = self.grain_weight * _bounded(by_class(surprise), 1 / _DECISIVE)
        costs += (1 - self.grain_weight) * _bounded(-scores, _MARGIN)
        # Borders, and whatever else is like no stroke, are better left to their neighbours.
        excess = np.maximum((surprise - students.usual).min(axis=0), 0)
        strange, valid = _STRANGE * max(len(roles.grain) / _USUAL_PLANES, 1), features.valid.ravel()
        say = np.square(strange / (strange + excess))
        say /= survey.learn("say", lambda: float(say[valid].mean()) if valid.any() else 1.0)
        say = say.reshape(features.shape)
        costs = costs.reshape(-1, *features.shape) * say
        if strength := _PRIOR * max(_GRAIN_WEIGHTS[0] - self.grain_weight, 0):
            shares = survey.learn("class shares", lambda: _shares(features.holding(costs)))
            rarity = (-strength * np.log(shares + 0.01)).astype(np.float32)
            # Without the say, a class with little paint would lose all that is strange.
            costs += rarity[:, None, None, None] * np.minimum(3 * say, 1)
        if self.tone_weight and len(roles.tone):
            judge = Students.of(self.moments.only(roles.tone), np.zeros(len(roles.tone)))
            tones = _bounded(judge.surprise(flat, view.only(roles.tone)), 1 / _DECISIVE_TONE)
            costs += self.tone_weight * (tones.reshape(costs.shape) - costs)
        costs *= _CERTAIN
        return costs


class Blend(Classifier, frozen=True):
    """Judges each cell by its fine texture and by its context, and blends the two."""

    transductive: ClassVar[bool] = True

    kind: Literal["blend"] = "blend"
    grain_weight: float | None = Field(
        None,
        ge=0,
        le=1,
        title="Texture weight",
        description="How much fine texture and its direction count, against brightness, colour and "
        "surroundings in any direction. By default, by how well they tell held-out strokes apart.",
    )
    tone_weight: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How much a cell's own brightness and colour count, against all else. By "
        "default they count only for small things that they tell apart.",
    )

    def learn(self, samples: Samples, previous: ClassModel | None = None) -> Blended:
        earlier = previous if isinstance(previous, Blended) else None
        names = samples.names or ("",) * samples.values.shape[1]
        roles, exposures = _roles(names), earlier.exposures if earlier else None
        samples = _thinned(samples, _SAMPLES_PER_CLASS)
        if samples.overall is not None and len(roles.bands):
            known = (exposures, earlier.moments) if earlier and exposures else None
            exposures = Exposures.of(samples, roles.bands, known)
            own = exposures.corrections[-len(samples.overall) :]
            samples = _corrected(samples, roles.bands, own)
        moments, few = all_moments(samples, previous), _thinned(samples, _FEW_PER_CLASS)
        values = few.values[:, roles.context]
        classes = np.searchsorted(moments.ids, few.ids)[few.classes]
        masses = np.maximum(np.bincount(samples.classes) / _FEW_PER_CLASS, 1)[few.classes]
        weight = self.grain_weight
        if earlier:
            # The earlier landmarks stand in for the samples that they were drawn from.
            old = np.array(earlier.landmarks.classes)
            values = np.r_[earlier.landmarks.points, values]
            classes = np.r_[np.searchsorted(moments.ids, earlier.moments.ids)[old], classes]
            masses = np.r_[earlier.moments.counts[old] / np.bincount(old)[old], masses]
            weight = earlier.grain_weight if weight is None else weight
        if weight is None:
            confusion = _confusion(_thinned(samples.within(0), _FEW_PER_CLASS), roles)
            weight = round(float(np.interp(confusion, _CONFUSIONS, _GRAIN_WEIGHTS)), 2)
        return Blended(
            moments=moments,
            grain_weight=weight,
            tone_weight=self.tone_weight or 0,
            names=names,
            looks=looks_of(samples, roles.grain, earlier.looks if earlier else None),
            landmarks=Landmarks.fit(values, classes, masses),
            exposures=exposures,
        )

    def informed(self, learned: ClassModel) -> Self:
        return self.but(grain_weight=learned.grain_weight) if isinstance(learned, Blended) else self


def _thinned(samples: Samples, most: int) -> Samples:
    groups = [np.flatnonzero(samples.classes == index) for index in range(len(samples.ids))]
    return samples.where(np.concatenate([thinned(rows, most) for rows in groups]))


def _corrected(samples: Samples, bands: Bands, corrections: np.ndarray) -> Samples:
    if not corrections.any():
        return samples
    views = map(bands.view, corrections)
    _, gains, shifts = (np.array(part)[samples.examples] for part in zip(*views, strict=True))
    return replace(samples, values=samples.values * gains + shifts)


def _bounded(costs: Floats, rate: float) -> Floats:
    """From 0 for the best class toward 1, so that no one cell can outvote a region."""
    return np.asarray(1 - np.exp(np.maximum((costs.min(axis=0) - costs) * rate, -20)))


def _shares(costs: Block) -> np.ndarray:
    smooth = blurred(costs.data, 8 / costs.cell[2], costs.cell_spacing)
    labels = cheapest(smooth)[costs.valid]
    return np.bincount(labels, minlength=len(smooth)) / max(len(labels), 1)


def _confusion(samples: Samples, roles: _Roles) -> float:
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
    wrong, samples = np.zeros(len(first)), replace(samples, values=samples.values[:, roles.grain])
    for held in (first, ~first):
        students = Students.of(Moments.of(samples.where(~held)), roles.drift)
        surprise = students.surprise(samples.values[held].T, View.of(np.arange(len(roles.grain))))
        own = surprise[samples.classes[held], np.arange(held.sum())]
        wrong[held] = (surprise[judged] < own).sum(axis=0) / (len(judged) - 1)
    return float(np.mean(np.bincount(samples.classes, wrong)[judged] / counts[judged]))


def tone_error(samples: Samples) -> float:
    """How often every other sample's tone mistakes the rest, as a mean over the classes."""
    planes, held = _roles(samples.names).tone, np.arange(len(samples.classes)) % 2 == 1
    if not len(planes) or np.bincount(samples.classes).min() < _FEWEST_TONES:
        return 1.0
    samples = replace(samples, values=samples.values[:, planes])
    judge = Students.of(Moments.of(samples.where(~held)), np.zeros(len(planes)))
    found = judge.surprise(samples.values[held].T, View.of(np.arange(len(planes)))).argmin(axis=0)
    classes = samples.classes[held]
    return float(np.mean(np.bincount(classes, found != classes) / np.bincount(classes).clip(1)))
