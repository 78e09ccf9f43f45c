from abc import abstractmethod
from typing import ClassVar

from napari_texseg.stages.block import Block, Bytes
from napari_texseg.stages.settings import Stage
from napari_texseg.stages.survey import Survey


class Clusterer(Stage, frozen=True):
    """Finds classes without labels."""

    final: ClassVar[bool] = False
    """Whether its regions are the segmentation itself, so that no model comes of them."""

    @abstractmethod
    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        """Cluster numbers from 1 on the image's pixels, (z, y, x); 0 leaves a pixel open.

        It finds at most `count` clusters, or chooses how many. The survey outlives the call, so
        that work kept in it makes another count quick.
        """
