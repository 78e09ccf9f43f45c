"""The work behind the stage docks. Each generator yields its progress and its results."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from napari_texseg.api import stages
from napari_texseg.api.stack import Stack
from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.stages.classifiers import Bayes, Classifier
from napari_texseg.stages.clusterers import Clusterer, Forgy
from napari_texseg.stages.clusterers.forgy import best_count
from napari_texseg.stages.features import Features
from napari_texseg.stages.reducers import Reducer
from napari_texseg.stages.reducers.base import learn_projection, project
from napari_texseg.stages.smoothers import Smoother
from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.results import Planes, Regions
from napari_texseg.viewer.statistics import Statistics

FEATURES, SMOOTHED, REDUCED = "features", "smoothed", "reduced"
PROBABILITIES = "class probabilities"


@dataclass(frozen=True)
class Curve:
    """Coleman and Andrews' criterion, by number of classes."""

    betas: dict[int, float]
    count: int | None  # the one in use


Results = Generator[Progress | Planes | Regions | Curve | Statistics, None, str]
"""It returns a sentence on what was made."""


def extract(excerpt: Excerpt, families: Sequence[Features], normalise: bool) -> Results:
    if not families:
        raise ValueError("Choose at least one family of features.")
    values, names, parts = excerpt.values(), [], []
    for done, family in enumerate(families):
        text = f"Computing {type(family).__name__} features…"
        yield Progress(text, done, len(families) if done else 0)
        stack = Stack.of(values, None, family, {"channel_axis": 0, **excerpt.reading}, normalise)
        family, image = family.adapted(stack.examples), stack.examples[0].image
        names += family.names(len(image.data), image.spacing)
        excerpt.check_room(len(names))
        parts.append(stack.planes(family.compute))
    yield Planes(FEATURES, parts[0] if len(parts) == 1 else np.concatenate(parts), tuple(names))
    return _made(names)


def smooth(excerpt: Excerpt, smoother: Smoother) -> Results:
    smoothed = stages.smooth(excerpt.values(), smoother, **excerpt.reading)
    yield Planes(SMOOTHED, smoothed, excerpt.names)
    return _made(excerpt.names)


def reduce(excerpt: Excerpt, drawing: Drawing | None, reducers: Sequence[Reducer]) -> Results:
    if not reducers:
        raise ValueError("Choose a way to select or project the features.")
    labels = drawing and excerpt.labels(drawing)
    stack = Stack.of_planes(excerpt.values(), labels, reducers[0], excerpt.reading)
    matrix = learn_projection(reducers, stack.samples())
    yield Progress("Projecting…")
    names = tuple(
        excerpt.names[row.argmax()] if np.count_nonzero(row) == 1 else f"component {number}"
        for number, row in enumerate(matrix, 1)
    )
    yield Planes(REDUCED, stack.planes(lambda block: project(block, matrix)), names)
    return _made(names)


def classify(excerpt: Excerpt, drawing: Drawing | None, classifier: Classifier) -> Results:
    labels = excerpt.labels(_needed(drawing))
    return (yield from _classified(excerpt, excerpt.values(), labels, classifier))


def cluster(excerpt: Excerpt, clusterer: Clusterer, count: int | None, complete: bool) -> Results:
    """Find clusters. To `complete` them is to train Gaussian Bayes on them, as both papers do."""
    values, asked = excerpt.values(), count
    if isinstance(clusterer, Forgy):
        betas = stages.class_count_curve(values, clusterer, **excerpt.reading)
        asked = count or (best_count(betas) if betas else None)
        yield Curve(betas, asked)
    clusters = stages.cluster(values, asked, clusterer, **excerpt.reading)
    ids = _ids(clusters)
    yield Regions("clusters", clusters, ids)
    if complete and not clusterer.final and len(ids) > 1:
        yield from _classified(excerpt, values, clusters, Bayes())
    if count and len(ids) < count:
        return f"Only {len(ids)} of the {count} classes could be told apart."
    return f"Found {len(ids)} classes." if len(ids) > 1 else "No classes could be told apart."


def describe(excerpt: Excerpt, drawing: Drawing | None) -> Results:
    statistics = Statistics.of(excerpt, _needed(drawing))
    yield statistics
    return f"These are of the {int(statistics.moments.counts.sum()):,} marked pixels."


def _needed(drawing: Drawing | None) -> Drawing:
    if drawing is None:
        raise ValueError(
            "There are no strokes. Press Mark and paint each texture with its own class, or choose "
            "a Labels or Shapes layer as the strokes."
        )
    return drawing


def _classified(
    excerpt: Excerpt, values: np.ndarray, labels: np.ndarray, classifier: Classifier
) -> Results:
    ids = _ids(labels)
    excerpt.check_room(len(ids))
    yield Progress("Classifying…")
    probabilities = stages.classify(values, labels, classifier, **excerpt.reading)
    valid = np.isfinite(probabilities[0])
    best = np.array(ids, np.min_scalar_type(ids[-1]))[probabilities.argmax(axis=0)]
    yield Planes(PROBABILITIES, probabilities, classes=ids)
    yield Regions("classes", best * valid, ids)
    return f"Classified into {len(ids)} classes."


def _ids(labels: np.ndarray) -> tuple[int, ...]:
    return tuple(map(int, np.unique(labels[labels != 0])))


def _made(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"Made one plane: {names[0]}."
    listed = f": {', '.join(names)}" if len(names) <= 8 else ""
    return f"Made {len(names)} planes{listed}. The top slider moves through them."
