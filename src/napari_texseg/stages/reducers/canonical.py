"""Canonical discriminant analysis (Hsiao 1987, section 3.1)."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import linalg

from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.reducers.base import Reducer

_RIDGE = 1e-7  # of each feature's variance: makes flat patches and twin channels invertible


class Canonical(Reducer, frozen=True):
    """The directions that best separate the classes, scaled so that each class's spread is 1."""

    kind: Literal["canonical"] = "canonical"
    components: int | None = Field(
        None,
        ge=1,
        le=254,
        description="The most directions to keep. There are never more than the features, nor "
        "than the classes less one.",
    )

    def learn(self, samples: Samples) -> np.ndarray:
        moments = moments_of_classes(samples)
        spread = np.sqrt(moments.variances)
        units = np.outer(spread, spread)
        within = moments.within / units + _RIDGE * np.eye(len(spread))
        count = min(len(samples.ids) - 1, self.components or len(spread))
        axes = linalg.eigh(moments.between / units, within)[1].T[::-1][:count]
        # An eigenvector's sign is arbitrary, and would otherwise vary between machines.
        return np.asarray(np.where(axes.sum(axis=1, keepdims=True) < 0, -axes, axes) / spread)


def moments_of_classes(samples: Samples) -> Moments:
    if len(samples.ids) < 2:
        raise ValueError(
            "This step looks for what tells classes apart, so it needs labels. Paint at least two "
            "classes, or use principal components."
        )
    return Moments.of(samples)
