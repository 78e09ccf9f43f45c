from abc import abstractmethod
from typing import ClassVar, Self

from napari_texseg.stages.block import Block, Floats
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.settings import Member, Stage
from napari_texseg.stages.survey import Survey


class ClassModel(Member, frozen=True):
    """What a classifier learned."""

    moments: Moments

    @abstractmethod
    def costs(self, features: Block, survey: Survey) -> Floats:
        """(k, z, y, x): each class's negative log-probability, up to a constant in each cell."""


class Classifier(Stage, frozen=True):
    """The settings by which classes are learned."""

    transductive: ClassVar[bool] = False
    """Whether it also learns from the unpainted parts of the training images."""

    @abstractmethod
    def learn(self, samples: Samples, previous: ClassModel | None = None) -> ClassModel:
        """Learn from the samples, on top of whatever `previous` learned."""

    def informed(self, learned: ClassModel) -> Self:
        """The settings with the choices filled in that `learn` made."""
        return self


def all_moments(samples: Samples, previous: ClassModel | None) -> Moments:
    moments = Moments.of(samples)
    return moments if previous is None else previous.moments + moments
