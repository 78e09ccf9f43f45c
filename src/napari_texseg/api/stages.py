"""Each stage by itself, on arrays that fit in memory.

Feature and probability planes lie along the first axis, and are NaN where the image is not
valid. The options `spatial_dims`, `spacing` and `mask` are those of `segment`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from napari_texseg.api.inputs import Reading
from napari_texseg.api.stack import Stack
from napari_texseg.pipeline.discover import check_count
from napari_texseg.pipeline.fit import check_painted
from napari_texseg.pipeline.job import Step
from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.classifiers import Bayes, Classifier
from napari_texseg.stages.clusterers import Clusterer, Forgy
from napari_texseg.stages.features import Features, Laws
from napari_texseg.stages.probabilities import costs_of, softmin
from napari_texseg.stages.reducers import Principal, Reducer
from napari_texseg.stages.reducers.base import learn_projection, project
from napari_texseg.stages.settings import Stage
from napari_texseg.stages.smoothers import Quadrant, Smoother
from napari_texseg.stages.solvers import Peleg, Solver
from napari_texseg.stages.solvers.base import Problem
from napari_texseg.stages.solvers.relaxation import Relaxation
from napari_texseg.stages.survey import Survey

_LARGEST = 1e15  # squares of filtered values must fit in float32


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
    family = _checked(family or Laws(), Features)
    stack = Stack.of(image, None, family, reading, normalise)
    if not normalise:
        _check_size(stack)
    return stack.planes(family.adapted(stack.examples).compute)


def smooth(
    features: object, smoother: Smoother | None = None, **reading: Unpack[Reading]
) -> Floats:
    """Smooth each feature plane, with the quadrant filter by default."""
    smoother = _checked(smoother or Quadrant(), Smoother)
    stack = _stack(features, None, smoother, reading)
    return stack.planes(smoother.adapted(stack.examples).smooth)


def reduce(
    features: object,
    labels: object = None,
    reducer: Reducer | Sequence[Reducer] | None = None,
    **reading: Unpack[Reading],
) -> Floats:
    """Select or project the features, by one reducer or several in turn.

    The default is their first three principal components, which need no labels.
    """
    given = reducer if isinstance(reducer, list | tuple) and reducer else [reducer or Principal()]
    reducers = [_checked(each, Reducer) for each in given]
    stack = _stack(features, labels, reducers[0], reading)
    matrix = learn_projection(reducers, stack.samples())
    return stack.planes(lambda block: project(block, matrix))


def classify(
    features: object,
    labels: object,
    classifier: Classifier | None = None,
    **reading: Unpack[Reading],
) -> Floats:
    """The probability of each painted class, in order of id; by Gaussian Bayes by default."""
    classifier = _checked(classifier or Bayes(), Classifier)
    stack = _stack(features, labels, classifier, reading)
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

    Clusters count from 1 without gaps, and 0 marks the pixels that the clusterer leaves open.
    """
    check_count(n_classes)
    clusterer = _checked(clusterer or Forgy(), Clusterer)
    stack = _stack(features, None, clusterer, reading)
    block = stack.only().image
    found = clusterer.cluster(block, block, n_classes, Survey()) * block.valid
    return np.searchsorted(np.union1d(0, found), found).astype(np.uint8).reshape(stack.shape)


def class_count_curve(
    features: object, clusterer: Forgy | None = None, **reading: Unpack[Reading]
) -> dict[int, float]:
    """Coleman and Andrews' criterion for each number of classes. `Forgy` takes its peak."""
    clusterer = _checked(clusterer or Forgy(), Forgy)
    return clusterer.curve(_stack(features, None, clusterer, reading).only().image)


def refine(
    probabilities: object,
    solver: Solver | None = None,
    *,
    classes: Sequence[int] | None = None,
    labels: object = None,
    **reading: Unpack[Reading],
) -> Iterator[Step]:
    """Step a spatial solver, Peleg's by default, on the probabilities of one plane or volume.

    `classes` are the planes' label ids, 1, 2, 3... by default. The first step is the start.
    ICM sets out from `labels` where they are not 0, and the default solver keeps them.
    """
    solver = _checked(solver or Peleg(), Solver)
    stack = Stack.of_planes(probabilities, labels, solver, reading)
    problem, ids = _problem(stack, classes)
    block = problem.costs
    crop = (slice(None) if block.spacing.volumetric else 0, slice(None), slice(None))
    states = solver.adapted(stack.examples).steps(problem, Survey())
    return (Step(number, ids, state, block.valid, crop) for number, state in enumerate(states))


def compatibilities(
    probabilities: object, solver: Relaxation | None = None, **reading: Unpack[Reading]
) -> np.ndarray:
    """Relaxation's coefficients, Peleg's by default, as (neighbour, own class, its class).

    The 8 neighbours, or 26 in a volume, are in reading order.
    """
    solver = _checked(solver or Peleg(), Relaxation)
    problem, _ = _problem(Stack.of_planes(probabilities, None, solver, reading), None)
    return solver.coefficients(problem.costs)


def _checked(stage: Any, family: type[Stage]) -> Any:
    if not isinstance(stage, family):
        choices = ", ".join(f"{each.__name__}()" for each in family.members().values() or [family])
        raise TypeError(f"{stage!r} cannot serve as this stage. Give one of {choices}.")
    return stage


def _stack(features: object, labels: object, stage: Stage, reading: Reading) -> Stack:
    if getattr(features, "ndim", None) == 2:
        reading = {"channel_axis": None, **reading}
    stack = Stack.of_planes(features, labels, stage, reading)
    _check_size(stack)
    return stack


def _check_size(stack: Stack) -> None:
    blocks = (example.image.data for example in stack.examples)
    size = max(max(values.max(), -values.min()) for values in blocks)
    if size and not 1 / _LARGEST <= size <= _LARGEST:
        raise ValueError(
            f"The largest value is {size:.3g}, but a stage by itself needs it to lie between "
            f"{1 / _LARGEST:g} and {_LARGEST:g}. Rescale the values."
        )


def _problem(stack: Stack, classes: Sequence[int] | None) -> tuple[Problem, tuple[int, ...]]:
    block, painted = stack.only().image, stack.only().painted
    ids = tuple(range(1, len(block.data) + 1) if classes is None else map(int, classes))
    if len(ids) != len(block.data) or block.data.min() < 0 or (np.diff((0, *ids)) <= 0).any():
        raise ValueError(
            "Give one plane of probabilities for each class, none of them negative, in ascending "
            "order of the classes' ids."
        )
    if len(ids) > MAX_CLASSES:
        raise ValueError(
            f"There are {len(ids)} planes of probabilities, and the limit is {MAX_CLASSES} "
            "classes. The classes must lie along the first axis, or along `channel_axis`."
        )
    if unknown := sorted(set(stack.ids) - set(ids)):
        raise ValueError(f"Label {unknown[0]} is painted, but the classes are {list(ids)}.")
    block = replace(block, valid=block.valid & block.data.any(axis=0))
    costs = block.holding(costs_of(block.data))
    numbers = np.searchsorted((0, *ids), (0, *stack.ids)).astype(np.uint8)
    return Problem(costs, block, costs, numbers[painted] * block.valid), ids
