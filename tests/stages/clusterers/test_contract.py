import numpy as np
import pytest

from napari_texseg.stages.clusterers import Clusterer
from napari_texseg.stages.survey import Survey
from tests.stages import contract
from tests.stages.contract import Scene
from tests.stages.plain import noise

clusterer = contract.members(Clusterer)
counts = pytest.mark.parametrize("count", [None, 3])


def clustered(clusterer, scene, count, survey=None):
    features, _ = scene.described(clusterer)
    with contract.untouched(features.data, scene.image.data):
        found = clusterer.cluster(scene.image, features, count, survey or Survey())
    assert (found.dtype, found.shape) == (np.uint8, scene.image.shape)
    assert found.max() <= (count or 255)
    return found


def assert_finds_both_halves(found, scene):
    assert np.unique(found[found > 0]).tolist() == [1, 2]
    assert abs(np.mean(found[found > 0] == scene.truth[found > 0]) - 0.5) > 0.35


@contract.grids
def test_it_finds_two_textures(clusterer, shape, spacing):
    scene = Scene.of(shape, spacing)
    assert_finds_both_halves(clustered(clusterer, scene, 2), scene)


@counts
@contract.tiny_shapes
def test_tiny_images(clusterer, shape, count):
    clustered(clusterer, Scene.holding(noise((1, *shape))), count)


@counts
def test_a_constant_image_has_one_class(clusterer, count):
    found = clustered(clusterer, Scene.holding(np.zeros((1, 1, 40, 50))), count)
    assert len(np.unique(found[found > 0])) == 1


def test_masked_pixels_stay_open(clusterer):
    scene = Scene.of()
    valid = contract.without_top(scene.image.shape)
    found = clustered(clusterer, scene.masked(valid), 2)
    assert not found[~valid].any()
    assert_finds_both_halves(found, scene)
    assert not clustered(clusterer, scene.masked(valid & False), None).any()


def test_a_kept_survey_changes_nothing(clusterer):
    scene, survey = Scene.of(), Survey()
    for count in (4, None, 2):
        again = clustered(clusterer, scene, count, survey)
        np.testing.assert_array_equal(again, clustered(clusterer, scene, count))


def test_threads_change_nothing(clusterer):
    scene = Scene.of((1, 300, 600))
    contract.assert_same_on_any_threads(lambda: clustered(clusterer, scene, 3))


def test_settings_survive_json(clusterer):
    contract.assert_declared(clusterer, Clusterer)
