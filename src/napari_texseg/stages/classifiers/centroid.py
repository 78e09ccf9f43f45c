"""Minimum distance to the classes' centroids (Hsiao 1987, section 3.1)."""

from typing import Literal

import numpy as np

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.classifiers.base import Classifier, ClassModel, all_moments
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import mahalanobis
from napari_texseg.stages.survey import Survey

_RIDGE = 1e-5  # of the features' variance: gives flat patches a width


class Centroids(ClassModel, frozen=True):
    kind: Literal["centroids"] = "centroids"

    def costs(self, features: Block, survey: Survey) -> Floats:
        # One round Gaussian for all classes turns Euclidean distances into probabilities.
        moments = self.moments
        variance = np.diag(moments.within).mean() + _RIDGE * moments.variances.mean()
        spheres = np.broadcast_to(2 * variance * np.eye(len(features.data)), moments.scatters.shape)
        return mahalanobis(features.data, moments.means, spheres)


class Centroid(Classifier, frozen=True):
    """The class whose mean is nearest. It suits features that share one scale."""

    kind: Literal["centroid"] = "centroid"

    def learn(self, samples: Samples, previous: ClassModel | None = None) -> Centroids:
        return Centroids(moments=all_moments(samples, previous))
