from dataclasses import replace

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.reducers import Reducer
from napari_texseg.stages.reducers.base import project
from tests.scenes import agreement, halves
from tests.stages import contract
from tests.stages.contract import Scene, assert_planes
from tests.stages.plain import assert_close, noise

reducer = contract.members(Reducer)


def reduced(reducer, features, samples):
    with contract.untouched(features.data, samples.values):
        matrix = reducer.learn(samples)
        planes = project(features, matrix).data
    assert 1 <= len(matrix) <= len(features.data)
    assert_planes(planes, (len(matrix), *features.shape))
    return planes


@contract.grids
def test_it_keeps_what_tells_the_classes_apart(reducer, shape, spacing):
    scene = Scene.of(shape, spacing)
    first = reduced(reducer, *scene.described(reducer))[0]
    left, right = (first[scene.painted == label] for label in (1, 2))
    assert abs(left.mean() - right.mean()) > 2 * (left.std() + right.std())


@pytest.mark.parametrize(
    "planes",
    [noise((3, 1, 1, 2)), noise((1, 2, 3, 5)), np.zeros((3, 1, 8, 8)), noise((1, 1, 8, 8))[[0, 0]]],
    ids=["two pixels", "one feature", "constant", "twins"],
)
def test_degenerate_features(reducer, planes):
    scene = Scene.holding(planes)
    reduced(reducer, scene.image, Samples.under(scene.painted, scene.image, (1, 2), 9))


def test_the_features_units_do_not_matter(reducer):
    features, samples = Scene.of().described(reducer)
    units = np.float32([1, 64, 1 / 64, 8])
    scaled = features.holding(features.data * units[:, None, None, None])
    first = reduced(reducer, features, samples)
    second = reduced(reducer, scaled, replace(samples, values=samples.values * units))
    for one, other in zip(first, second, strict=True):
        assert_close(one / one.std(), other / other.std(), 1e-3)


def test_threads_change_nothing(reducer):
    described = Scene.of((1, 300, 300)).described(reducer)
    contract.assert_same_on_any_threads(lambda: reduced(reducer, *described))


def test_settings_survive_json(reducer):
    contract.assert_declared(reducer, Reducer)


def test_it_serves_in_a_method_with_a_mask_and_a_model_file(reducer, tmp_path):
    image, strokes, truth = halves()
    mask, method = np.indices(image.shape)[0] > 20, ts.METHODS["hsiao"].but(reducers=[reducer])
    ts.fit(image, strokes, method=method, mask=mask).save(tmp_path / "model.json")
    labels = ts.load(tmp_path / "model.json").predict(image, mask=mask)
    assert agreement(labels, truth * mask) > 0.9
