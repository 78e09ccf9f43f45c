from dataclasses import replace

import numpy as np
import pytest

from napari_texseg.stages.smoothers import Box, JiangSawchuk, Quadrant, Smoother
from tests.stages import contract
from tests.stages.contract import Scene, assert_planes
from tests.stages.plain import assert_close, noise

smoother = contract.members(
    Smoother, Box(window=4), Quadrant(window=4), JiangSawchuk(window=4, quadrant=6)
)


def smoothed(smoother, scene):
    with contract.untouched(scene.image.data):
        result = smoother.adapted([scene]).smooth(scene.image)
    assert_planes(result.data, scene.image.data.shape)
    assert (result.cell, result.spacing) == (scene.image.cell, scene.image.spacing)
    np.testing.assert_array_equal(result.valid, scene.image.valid)
    return result.data


@contract.grids
def test_it_lowers_noise(smoother, shape, spacing):
    scene = Scene.holding(noise((2, *shape)))
    assert (
        smoothed(smoother, replace(scene, image=replace(scene.image, spacing=spacing))).std() < 0.5
    )


@contract.tiny_shapes
def test_tiny_images(smoother, shape):
    smoothed(smoother, Scene.holding(noise((2, *shape))))


@pytest.mark.parametrize("level", [0, 3])
def test_a_constant_stays(smoother, level):
    planes = np.full((2, 1, 20, 30), level)
    np.testing.assert_allclose(smoothed(smoother, Scene.holding(planes)), planes, rtol=1e-6)


def test_masks_pass_through(smoother):
    scene = Scene.of()
    for valid in (contract.without_top(scene.image.shape), ~scene.image.valid):
        smoothed(smoother, scene.masked(valid))


@contract.grids
def test_the_halo_is_honest(smoother, shape, spacing):
    halo = np.array(smoother.halo(spacing))
    shape = np.minimum(shape, 7) + 2 * halo
    image = contract.block(noise((1, *shape)), spacing)
    smoother = smoother.adapted([replace(Scene.of(), image=image)])
    start, stop = 2 * (halo > 0), shape - (halo > 0)
    tile = smoother.smooth(contract.cropped(image, start, stop)).data
    whole = smoother.smooth(image).data[:, *map(slice, start + halo, stop - halo)]
    assert_close(tile[:, *map(slice, halo, stop - start - halo)], whole)


def test_threads_change_nothing(smoother):
    scene = Scene.holding(noise((3, 1, 530, 260)))
    contract.assert_same_on_any_threads(lambda: smoothed(smoother, scene))


def test_settings_survive_json_with_what_they_learned(smoother):
    for stage in (smoother, smoother.adapted([Scene.of()])):
        contract.assert_declared(stage, Smoother)
