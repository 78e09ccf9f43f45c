"""Frozen, typed settings: the one declaration behind forms, model files and scripts."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
import pydantic

if TYPE_CHECKING:
    from napari_texseg.stages.examples import Example


class Settings(pydantic.BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A value that is checked when made and can be written as JSON."""

    def but(self, **changes: object) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**dict(self) | changes)


class Member(Settings, frozen=True):
    """One of a family of interchangeable classes, told apart in files by `kind`."""

    kind: str = pydantic.Field(repr=False)

    @classmethod
    def members(cls) -> dict[str, type[Self]]:
        """The family's members by kind. Importing a member's file is what adds it."""
        found: dict[str, type[Self]] = {}
        for child in cls.__subclasses__():
            if not inspect.isabstract(child):
                found[child.model_fields["kind"].default] = child
            found |= child.members()
        return found


class Stage(Member, frozen=True):
    """The settings of one step of the pipeline, and the code that carries it out."""

    volumetric: ClassVar[bool] = True
    """Whether it works in true 3D. If not, volumes are taken plane by plane."""

    def adapted(self, examples: Sequence[Example]) -> Self:
        """The stage with whatever it leaves open settled from the training images."""
        return self


def one_of(family: type[Member]) -> pydantic.GetPydanticSchema:
    """Annotate a field that holds any member of a family."""

    def schema(_: object, handler: pydantic.GetCoreSchemaHandler) -> Any:
        union: Any = functools.reduce(operator.or_, family.members().values())
        return handler.generate_schema(Annotated[union, pydantic.Field(discriminator="kind")])

    return pydantic.GetPydanticSchema(schema)


def _finite_array(values: object) -> np.ndarray:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError("must hold numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("must hold finite numbers")
    return array


Numbers = Annotated[
    np.ndarray,
    pydantic.GetPydanticSchema(lambda _, handler: handler(Any)),
    pydantic.BeforeValidator(_finite_array),
    pydantic.PlainSerializer(np.ndarray.tolist, when_used="json"),
]
"""A float64 array of learned values, written to JSON as nested lists."""
