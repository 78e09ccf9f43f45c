from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from napari_texseg.stages.block import Block
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.settings import Stage


class Reducer(Stage, frozen=True):
    """Learns a linear map onto fewer features."""

    @abstractmethod
    def learn(self, samples: Samples) -> np.ndarray:
        """The map, as a matrix (fewer, features)."""


def learn_projection(reducers: Sequence[Reducer], samples: Samples) -> np.ndarray:
    """The one matrix that does what the reducers do in turn."""
    matrix = np.eye(samples.values.shape[1])
    for reducer in reducers:
        matrix = reducer.learn(samples.projected(matrix)) @ matrix
    return matrix


def project(features: Block, matrix: np.ndarray) -> Block:
    return features.holding(np.tensordot(matrix.astype(np.float32), features.data, 1))
