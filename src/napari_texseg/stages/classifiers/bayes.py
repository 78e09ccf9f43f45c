"""Gaussian Bayes classification with equal priors (Hsiao 1987, equations 4.19 to 4.22)."""

from typing import Literal

import numpy as np

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.classifiers.base import Classifier, ClassModel, all_moments
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import mahalanobis
from napari_texseg.stages.survey import Survey

_RIDGE = 1e-5  # of each feature's variance: makes flat patches and twin channels invertible


class Gaussians(ClassModel, frozen=True):
    kind: Literal["gaussians"] = "gaussians"

    def costs(self, features: Block, survey: Survey) -> Floats:
        moments = self.moments
        # A class with too few samples to span the features borrows the others' covariance.
        scarce = (moments.counts <= len(features.data))[:, None, None]
        covariances = np.where(scarce, moments.within, moments.covariances)
        covariances += _RIDGE * np.diag(moments.variances)
        costs = mahalanobis(features.data, moments.means, covariances)
        costs += np.linalg.slogdet(covariances).logabsdet.astype(np.float32)[:, None, None, None]
        costs *= 0.5
        return costs


class Bayes(Classifier, frozen=True):
    """One Gaussian for each class, with its own covariance."""

    kind: Literal["bayes"] = "bayes"

    def learn(self, samples: Samples, previous: ClassModel | None = None) -> Gaussians:
        return Gaussians(moments=all_moments(samples, previous))
