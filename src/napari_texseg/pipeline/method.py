"""A method: a choice of settings for the stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from napari_texseg.pipeline.limits import MAX_CHANNELS
from napari_texseg.stages.block import Block, Bytes, Spacing, Triple, pool, triple
from napari_texseg.stages.classifiers import Classifier, ClassModel
from napari_texseg.stages.clusterers import Clusterer
from napari_texseg.stages.examples import Example
from napari_texseg.stages.features import Features, Texture
from napari_texseg.stages.reducers import Reducer
from napari_texseg.stages.settings import Settings, one_of
from napari_texseg.stages.smoothers import Smoother
from napari_texseg.stages.solvers import Solver


class Description(Settings, frozen=True):
    """The stages that turn an image into feature planes."""

    features: tuple[Annotated[Features, one_of(Features)], ...] = Field(
        min_length=1, max_length=32, description="The families whose planes are stacked."
    )
    smoother: Annotated[Smoother, one_of(Smoother)] | None = Field(
        None, description="Steadies each plane."
    )
    extra_channels: int = Field(
        0,
        ge=0,
        lt=MAX_CHANNELS,
        description="The last so many channels, such as a height map, are features as they are.",
    )

    def feature_names(self, channels: int, spacing: Spacing) -> list[str]:
        own = max(channels - self.extra_channels, 1)
        names = [name for family in self.features for name in family.names(own, spacing)]
        return names + [f"extra {number + 1}" for number in range(self.extra_channels)]

    def cell(self, spacing: Spacing) -> Triple:
        return triple(np.lcm.reduce([family.cell(spacing) for family in self.features]))

    def alignment(self, spacing: Spacing) -> Triple:
        return triple(np.lcm.reduce([family.alignment(spacing) for family in self.features]))

    def feature_halo(self, spacing: Spacing) -> Triple:
        halo = np.max([family.halo(spacing) for family in self.features], axis=0)
        if self.smoother:
            cell = self.cell(spacing)
            halo += np.multiply(self.smoother.halo(spacing.of_cells(cell)), cell)
        return triple(halo)

    def describe(self, image: Block) -> Block:
        blocks = [family.compute(self.textured(image)) for family in self.features]
        if self.extra_channels:
            blocks.append(image.holding(image.data[-self.extra_channels :]))
        stack = blocks[0] if len(blocks) == 1 else _stacked(image, blocks, self.cell(image.spacing))
        return self.smoother.smooth(stack) if self.smoother else stack

    def textured(self, image: Block) -> Block:
        """The image without its extra channels: what the families see."""
        channels = len(image.data)
        if self.extra_channels >= channels:
            raise ValueError(
                f"The method takes {self.extra_channels} extra channel(s), but the image has only "
                f"{channels} in all. Stack the extra images after its own channels."
            )
        return image.holding(image.data[: channels - self.extra_channels])


class Method(Description, frozen=True):
    """Settings for every stage. `but` gives a changed copy."""

    reducers: tuple[Annotated[Reducer, one_of(Reducer)], ...] = Field(
        (), max_length=8, description="Select or project the features, in turn."
    )
    classifier: Annotated[Classifier, one_of(Classifier)] = Field(
        description="Learns the classes from the painted pixels."
    )
    clusterer: Annotated[Clusterer, one_of(Clusterer)] = Field(
        description="Finds the classes when nothing is painted."
    )
    solver: Annotated[Solver, one_of(Solver)] = Field(description="The spatial step.")

    @property
    def description(self) -> Description:
        return Description(**{name: getattr(self, name) for name in Description.model_fields})

    @property
    def volumetric(self) -> bool:
        """Whether it labels in true 3D."""
        stages = (*self.features, self.smoother, self.solver)
        return all(stage.volumetric for stage in stages if stage)

    def halo(self, spacing: Spacing) -> Triple:
        reach = self.solver.halo(spacing, self.cell(spacing))
        return triple(np.add(self.feature_halo(spacing), reach))

    def adapted(self, examples: Sequence[Example]) -> Self:
        """The method with its open choices settled from the training images."""
        images = [_Seen(examples, number, self.textured) for number in range(len(examples))]
        families = [family.adapted(images) for family in self.features]
        rough = self.description.but(features=families, smoother=None)
        planes = [_Seen(examples, number, rough.describe) for number in range(len(examples))]
        return self.but(
            features=rough.features,
            smoother=self.smoother and self.smoother.adapted(planes),
            classifier=self.classifier.adapted(examples),
            solver=self.solver.adapted(examples),
        )

    def for_prototypes(self) -> Self:
        """The method for classes that each come from images of their own.

        Whatever sets those images apart then seems to set the classes apart, the camera too.
        """
        return self.but(
            features=[
                family.but(finest_grain=2) if family == Texture() else family
                for family in self.features
            ]
        )

    def informed(self, learned: ClassModel) -> Self:
        """The method with the choices settled that need the learned classes."""
        return self.but(classifier=self.classifier.informed(learned))


@dataclass(frozen=True)
class _Seen:
    """An example as one stage meets it. To a smoother, the image is the feature planes."""

    examples: Sequence[Example]
    number: int
    view: Callable[[Block], Block]

    @property
    def image(self) -> Block:
        return self.view(self.examples[self.number].image)

    @property
    def painted(self) -> Bytes:
        return self.examples[self.number].painted

    def features(self, family: Features) -> Block:
        return self.examples[self.number].features(family)


def _stacked(image: Block, blocks: list[Block], cell: Triple) -> Block:
    """The blocks' planes, averaged onto one grid."""
    planes = []
    for block in blocks:
        ratio = triple(np.floor_divide(cell, block.cell))
        counts = pool(np.ones(block.shape, np.float32), ratio, np.add)
        planes.append(pool(block.data, ratio, np.add) / counts)
    return image.on_cells(np.concatenate(planes), cell)
