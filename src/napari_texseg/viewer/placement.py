"""Where an array must lie to cover the layer that it was computed from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from napari.layers import Layer
from napari.utils.transforms import CompositeAffine


@dataclass(frozen=True, eq=False)
class Placement:
    """A copy of a layer's transforms, which workers may hold and which outlives the layer."""

    source: str  # the layer's identity
    name: str
    scale: np.ndarray
    translate: np.ndarray
    rotate: np.ndarray
    shear: np.ndarray
    affine: np.ndarray
    units: tuple[str, ...]
    channel_axis: int | None = None  # an axis of the layer that results lack

    @classmethod
    def of(cls, layer: Layer, level: int = 0, channel_axis: int | None = None) -> Self:
        """For results on a layer's pixels, or on those of one `level` of its pyramid."""
        placement = cls(
            str(layer.unique_id),
            layer.name,
            np.array(layer.scale, float),
            np.array(layer.translate, float),
            np.array(layer.rotate, float),
            CompositeAffine(shear=layer.shear, ndim=layer.ndim).linear_matrix,
            np.array(layer.affine.affine_matrix),
            tuple(map(str, layer.units)),
        )
        factors = np.array(layer.downsample_factors[level], float)
        if channel_axis is not None and not layer.rgb:
            # One thick slice spans the channels, so that the result shows over each of them.
            factors[channel_axis] = layer.level_shapes[0][channel_axis]
            placement = replace(placement, channel_axis=channel_axis % layer.ndim)
        return placement._coarser(factors)

    def shifted(self, origin: Sequence[float] | np.ndarray) -> Self:
        """For a part that starts at this index of the layer's axes."""
        step = self.rotate @ self.shear @ (self.scale * origin)
        return replace(self, translate=self.translate + step)

    def without_first_axis(self) -> Self:
        """For results that have no axis in place of the layer's planes."""
        rest = {name: np.array(v) for name, v in self.keywords(len(self.scale) - 1).items()}
        return replace(self, **rest | {"units": self.units[1:]})  # type: ignore[arg-type]

    def fitted(self, data: Any, extra: int = 0) -> Any:
        """The data with a place for the channel axis, unless no axis of it comes before that."""
        if self.channel_axis is None or self.channel_axis + extra == 0:
            return data
        return data[(slice(None),) * (extra + self.channel_axis) + (None,)]

    def keywords(self, ndim: int) -> dict[str, Any]:
        """The transforms of a layer whose last axes are the source's last axes."""
        return {
            "scale": _ending(np.ones(ndim), self.scale),
            "translate": _ending(np.zeros(ndim), self.translate),
            "rotate": _ending(np.eye(ndim), self.rotate),
            "shear": _ending(np.eye(ndim), self.shear),
            "affine": _ending(np.eye(ndim + 1), self.affine),
            "units": (("pixel",) * ndim + self.units)[-ndim:],
        }

    def _coarser(self, factors: np.ndarray) -> Self:
        return replace(self.shifted((factors - 1) / 2), scale=self.scale * factors)


def _ending(neutral: np.ndarray, values: np.ndarray) -> np.ndarray:
    shared = (slice(-min(len(neutral), len(values)), None),) * neutral.ndim
    neutral[shared] = values[shared]
    return neutral
