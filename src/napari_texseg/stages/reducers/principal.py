from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.reducers.base import Reducer


class Principal(Reducer, frozen=True):
    """The principal components of the standardised features. It needs no labels."""

    kind: Literal["principal"] = "principal"
    components: int = Field(3, ge=1, le=1024, description="How many components to keep.")

    def learn(self, samples: Samples) -> np.ndarray:
        moments = Moments.of(samples)
        spread = np.sqrt(moments.variances)
        correlation = (moments.within + moments.between) / np.outer(spread, spread)
        axes = np.linalg.eigh(correlation).eigenvectors.T[::-1][: self.components]
        # An eigenvector's sign is arbitrary, and would otherwise vary between machines.
        return np.asarray(np.where(axes.sum(axis=1, keepdims=True) < 0, -axes, axes) / spread)
