"""Each stage by itself, on arrays that fit in memory.

Feature and probability planes lie along the first axis, and are NaN where the image is not
valid. The options `spatial_dims`, `spacing` and `mask` are those of `segment`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

from napari_texseg.api.inputs import Reading
from napari_texseg.api.stack import Stack
from napari_texseg.pipeline.discover import check_count
from napari_texseg.pipeline.fit import check_painted
from napari_texseg.pipeline.job import Step
from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.classifiers import Bayes, Classifier
from napari_texseg.stages.clusterers import Clusterer, Forgy
from napari_texseg.stages.features import Features, Laws
from napari_texseg.stages.probabilities import costs_of, softmin
from napari_texseg.stages.reducers import Principal, Reducer
from napari_texseg.stages.reducers.base import project
from napari_texseg.stages.smoothers import Quadrant, Smoother
from napari_texseg.stages.solvers import Peleg, Solver
from napari_texseg.stages.solvers.base import Problem
from napari_texseg.stages.survey import Survey


def extract_features(
    image: object,
    family: Features | None = None,
    *,
    normalise: bool = True,
    **reading: Unpack[Reading],
) -> Floats:
    """An image's feature planes, Laws' by default.

    They are of the image less its median and over its spread, as in the whole methods, or in the
    image's own units if `normalise` is false.
    """
    family = family or Laws()
    stack = Stack.of(image, None, family, reading, normalise)
    return stack.planes(family.adapted(stack.examples).compute)


def smooth(
    features: object, smoother: Smoother | None = None, **reading: Unpack[Reading]
) -> Floats:
    """Smooth each feature plane, with the quadrant filter by default."""
    smoother = smoother or Quadrant()
    stack = Stack.of_planes(features, None, smoother, reading)
    return stack.planes(smoother.adapted(stack.examples).smooth)


def reduce(
    features: object,
    labels: object = None,
    reducer: Reducer | None = None,
    **reading: Unpack[Reading],
) -> Floats:
    """Select or project the features; by default onto their principal components."""
    reducer = reducer or Principal()
    stack = Stack.of_planes(features, labels, reducer, reading)
    matrix = reducer.learn(stack.samples())
    return stack.planes(lambda block: project(block, matrix))


def classify(
    features: object,
    labels: object,
    classifier: Classifier | None = None,
    **reading: Unpack[Reading],
) -> Floats:
    """The probability of each painted class, in order of id; by Gaussian Bayes by default."""
    classifier = classifier or Bayes()
    stack = Stack.of_planes(features, labels, classifier, reading)
    check_painted(stack.ids)
    learned = classifier.adapted(stack.examples).learn(stack.samples())
    return stack.planes(lambda block: block.holding(softmin(learned.costs(block, Survey()))))


def cluster(
    features: object,
    n_classes: int | None = None,
    clusterer: Clusterer | None = None,
    **reading: Unpack[Reading],
) -> Bytes:
    """Labels to train on, found in one plane or volume; by Forgy's k-means by default.

    Clusters count from 1, and 0 marks the pixels that the clusterer leaves open.
    """
    check_count(n_classes)
    clusterer = clusterer or Forgy()
    stack = Stack.of_planes(features, None, clusterer, reading)
    block = stack.only().image
    return (clusterer.cluster(block, block, n_classes, Survey()) * block.valid).reshape(stack.shape)


def refine(
    probabilities: object,
    solver: Solver | None = None,
    *,
    classes: Sequence[int] | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Step]:
    """Step a spatial solver, Peleg's by default, on the probabilities of one plane or volume.

    `classes` are the planes' label ids, 1, 2, 3... by default. The first step is the start.
    """
    solver = solver or Peleg()
    stack = Stack.of_planes(probabilities, None, solver, reading)
    example = stack.only()
    block = example.image
    ids = tuple(range(1, len(block.data) + 1) if classes is None else map(int, classes))
    if len(ids) != len(block.data) or block.data.min() < 0 or list(ids) != sorted(set(ids) - {0}):
        raise ValueError(
            "Give one plane of probabilities for each class, none of them negative, in ascending "
            "order of the classes' ids."
        )
    block = replace(block, valid=block.valid & block.data.any(axis=0))
    costs = block.holding(costs_of(block.data))
    states = solver.adapted([example]).steps(
        Problem(costs, block, costs, example.painted), Survey()
    )
    crop = (slice(None) if block.spacing.volumetric else 0, slice(None), slice(None))
    return (Step(number, ids, state, block.valid, crop) for number, state in enumerate(states))
