"""What the classes look like in feature space (Hsiao 1987, Tables 4.1 to 4.3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_texseg.api.stack import Stack
from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.pipeline.fit import check_painted
from napari_texseg.stages.classifiers import Bayes
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.sampling import scattered
from napari_texseg.stages.solvers import RHZ, Peleg
from napari_texseg.stages.survey import Survey
from napari_texseg.viewer.excerpt import Excerpt

_POINTS = 600  # of each class in a scatter diagram


@dataclass(frozen=True)
class Statistics:
    features: tuple[str, ...]
    moments: Moments
    points: list[np.ndarray]  # for each class, (n, features)
    coefficients: dict[str, np.ndarray]  # by solver: (neighbour, own class, neighbour's class)

    @classmethod
    def of(cls, excerpt: Excerpt, drawing: Drawing) -> Self:
        """Of the pixels under the drawing. The coefficients are of the most painted plane."""
        stack = Stack.of_planes(excerpt.values(), excerpt.labels(drawing), Bayes(), excerpt.reading)
        check_painted(stack.ids)
        excerpt.check_room(len(stack.ids))
        samples = stack.samples()
        learned = Bayes().learn(samples)
        block = max(stack.examples, key=lambda each: np.count_nonzero(each.painted)).image
        costs = block.holding(learned.costs(block, Survey()))
        groups = [samples.values[samples.classes == index] for index in range(len(stack.ids))]
        return cls(
            excerpt.names,
            learned.moments,
            [group[scattered(len(group), _POINTS)] for group in groups],
            {type(solver).__name__: solver.coefficients(costs) for solver in (RHZ(), Peleg())},
        )

    @property
    def neighbours(self) -> list[str]:
        """Where each of the coefficients' neighbours lies."""
        rows, columns = ("above", "", "below"), ("left", "", "right")
        slices = (
            ("",) if len(self.coefficients["RHZ"]) == 8 else ("previous slice", "", "next slice")
        )
        places = [", ".join(filter(None, (z, y, x))) for z in slices for y in rows for x in columns]
        return [place for place in places if place]
