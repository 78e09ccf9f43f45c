"""What the contract suites share. A new member of a family joins its suite by being imported."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated
from unittest import mock

import numpy as np
import pydantic
import pytest

import napari_texseg as ts
from napari_texseg.stages import threads
from napari_texseg.stages.block import PLANAR, Block, Spacing, expand
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.settings import one_of
from tests.scenes import halves

GRIDS = {
    "plane": ((1, 96, 128), PLANAR),
    "oblong pixels": ((1, 96, 128), Spacing(y=2.0)),
    "volume": ((16, 48, 96), Spacing(z=1.0)),
    "thick slices": ((6, 48, 96), Spacing(z=4.0)),
}
TINY = [(1, 1, 1), (1, 1, 9), (1, 9, 1), (1, 8, 8), (2, 3, 5)]

grids = pytest.mark.parametrize(("shape", "spacing"), GRIDS.values(), ids=GRIDS)
tiny_shapes = pytest.mark.parametrize("shape", TINY, ids=str)


def members(family, *variants):
    """A fixture that is each member at its defaults, and then each of the variants."""
    stages = [member() for member in family.members().values()] + list(variants)
    return pytest.fixture(params=stages, ids=lambda stage: stage.kind)(
        lambda request: request.param
    )


@dataclass(frozen=True)
class Scene:
    """A training example."""

    image: Block
    painted: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, shape=(1, 96, 128), spacing=PLANAR, channels=1):
        """Fine grain on the left and coarse on the right, with a stroke on each."""
        parts = [halves(shape, seed=2 * channel) for channel in range(channels)]
        data = (np.float32([image for image, _, _ in parts]) - 128) / 30
        return cls(block(data, spacing), np.uint8(parts[0][1]), parts[0][2])

    @classmethod
    def holding(cls, data):
        """Any planes (c, z, y, x), with their first and last pixels painted."""
        painted = np.zeros(data.shape[1:], np.uint8)
        painted.flat[0], painted.flat[-1] = 1, 2
        return cls(block(data, Spacing(z=1.0) if data.shape[1] > 1 else PLANAR), painted, painted)

    def features(self, family):
        return family.compute(self.image)

    def masked(self, valid):
        return replace(self, image=replace(self.image, valid=valid), painted=self.painted * valid)

    def described(self, stage):
        """The features that the stage is meant for: the default method's, or else Hsiao's."""
        default = ts.METHODS["default"]
        own = stage in (default.classifier, default.clusterer, default.solver)
        method = (default if own else ts.METHODS["hsiao"]).adapted([self])
        features = method.describe(self.image)
        names = method.feature_names(len(self.image.data), self.image.spacing)
        samples = Samples.under(self.painted, features, (1, 2), 2**14)
        return features, replace(samples, names=tuple(names))

    def share_right(self, indices, cell=(1, 1, 1)):
        right = expand(indices, cell, self.image.shape) + 1 == self.truth
        return right[self.image.valid].mean()


@contextmanager
def untouched(*arrays):
    """No stage may write to what it is given."""
    copies = [array.copy() for array in arrays]
    yield
    for array, copy in zip(arrays, copies, strict=True):
        np.testing.assert_array_equal(array, copy)


def block(data, spacing=PLANAR):
    return Block(np.float32(data), np.ones(data.shape[1:], bool), spacing)


def cropped(whole, start, stop):
    """Part of a block, from and to the given cells."""
    box = tuple(map(slice, start, stop))
    origin = tuple(np.multiply(start, whole.cell).tolist())
    return replace(whole, data=whole.data[:, *box].copy(), valid=whole.valid[box], origin=origin)


def without_top(shape):
    """A mask that leaves out the top quarter."""
    return np.indices(shape)[1] >= shape[1] // 4


def assert_planes(data, shape):
    assert data.dtype == np.float32
    assert data.shape == tuple(shape)
    assert np.isfinite(data).all()


def assert_same_on_any_threads(compute):
    results = []
    for count in (1, 3):
        with (
            ThreadPoolExecutor(count, threads._NAME) as pool,
            mock.patch.multiple(threads, _pool=pool, _THREADS=count),
        ):
            results.append(compute())
    np.testing.assert_array_equal(*results)


def through_json(value, family):
    adapter = pydantic.TypeAdapter(Annotated[family, one_of(family)])
    return adapter.validate_json(value.model_dump_json())


def assert_declared(stage, family):
    """Forms, model files and caches all rest on the settings."""
    assert through_json(stage, family) == stage
    assert hash(stage.but()) == hash(stage)
    assert type(stage).__doc__
    fields = type(stage).model_fields
    assert all(field.description for name, field in fields.items() if name != "kind")
