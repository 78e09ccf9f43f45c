"""Everything that training learns. A model file is this, as JSON."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from napari_texseg.pipeline.geometry import Geometry
from napari_texseg.pipeline.limits import MAX_CLASS_ID, MAX_CLASSES
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.normalisation import Normalisation
from napari_texseg.stages.classifiers import ClassModel
from napari_texseg.stages.settings import Numbers, Settings, one_of

Colour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]


class Trained(Settings, frozen=True):
    method: Method  # with its automatic choices made
    names: dict[int, str] = Field(default_factory=dict)  # by class id
    colours: dict[int, Colour] = Field(default_factory=dict)
    geometry: Geometry
    normalisation: Normalisation
    shares: tuple[Annotated[float, Field(ge=0, le=1)], ...] | None = None  # found by clustering
    projection: Numbers | None = Field(None, repr=False)  # what the reducers learned
    learned: Annotated[ClassModel, one_of(ClassModel)] = Field(repr=False)

    @property
    def classes(self) -> tuple[int, ...]:
        """The label ids, ascending. Probability planes come in this order."""
        return self.learned.moments.ids

    @property
    def label_dtype(self) -> np.dtype:
        return np.min_scalar_type(self.classes[-1])

    @property
    def feature_names(self) -> list[str]:
        return self.method.feature_names(self.normalisation.channels, self.geometry.spacing)

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        ids = self.classes
        if not 0 < len(ids) <= MAX_CLASSES or (np.diff((0, *ids, MAX_CLASS_ID + 1)) <= 0).any():
            raise ValueError(f"there must be 1 to {MAX_CLASSES} class ids, positive and ascending")
        if self.shares is not None and len(self.shares) != len(ids):
            raise ValueError("there must be one share for each class")
        given, taken = len(self.feature_names), self.learned.moments.means.shape[1]
        shape = (given, given) if self.projection is None else self.projection.shape
        if shape != (taken, given):
            raise ValueError("the class statistics are not of the method's features")
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trained) and self.model_dump_json() == other.model_dump_json()
