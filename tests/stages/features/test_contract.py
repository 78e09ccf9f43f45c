from dataclasses import replace

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.stages.block import PLANAR, Spacing, expand
from napari_texseg.stages.features import Eigenfilters, Features, Haralick, Laws, Wavelets
from tests.scenes import agreement, halves
from tests.stages import contract
from tests.stages.contract import Scene, assert_planes
from tests.stages.plain import assert_close, noise

family = contract.members(
    Features,
    Laws(masks=["O7E3"], statistic="residual variance", window=6),
    Eigenfilters(size=4, most=3, statistic="mean deviation", window=3),
    Haralick(window=6, distance=3, averaged=True),
    Wavelets(window=11, logarithm=True),
)


def settled(family, scene):
    """A planar family meets a volume as planes."""
    if not family.volumetric:
        planar = scene.image.spacing._replace(z=np.inf)
        scene = replace(scene, image=replace(scene.image, spacing=planar))
    return family.adapted([scene]), scene.image


def computed(family, scene):
    family, image = settled(family, scene)
    with contract.untouched(image.data, image.valid):
        result = family.compute(image)
    names, cell = family.names(len(image.data), image.spacing), family.cell(image.spacing)
    assert len(set(names)) == len(names)
    assert_planes(result.data, (len(names), *-(-np.array(image.shape) // cell)))
    assert (result.cell, result.spacing, result.shape) == (
        cell,
        image.spacing,
        result.data.shape[1:],
    )
    return result


@contract.grids
@pytest.mark.parametrize("channels", [1, 3])
def test_one_named_plane_for_each_feature(family, shape, spacing, channels):
    assert computed(family, Scene.of(shape, spacing, channels)).valid.all()


@contract.tiny_shapes
def test_tiny_images(family, shape):
    computed(family, Scene.holding(noise((2, *shape))))


@pytest.mark.parametrize("level", [0, 3])
def test_a_constant_image_gives_constant_planes(family, level):
    planes = computed(family, Scene.holding(np.full((1, 1, 40, 50), level))).data
    assert np.ptp(planes, axis=(1, 2, 3)).max() < 1e-4


def test_masks_pass_through(family):
    scene = Scene.of()
    for valid in (contract.without_top(scene.image.shape), ~scene.image.valid):
        result = computed(family, scene.masked(valid))
        np.testing.assert_array_equal(expand(result.valid, result.cell, valid.shape), valid)


@pytest.mark.parametrize(
    "spacing", [PLANAR, Spacing(y=2.0), Spacing(z=1.0), Spacing(z=4.0)], ids=str
)
def test_halo_and_alignment_are_honest(family, spacing):
    """Along each axis in turn, a tile with its halo has the whole image's values."""
    if spacing.volumetric and not family.volumetric:
        spacing = PLANAR
    alignment, cell = np.array(family.alignment(spacing)), np.array(family.cell(spacing))
    assert not (alignment % cell).any()
    margins = -(-np.array(family.halo(spacing)) // alignment) * alignment
    for axis in range(not spacing.volumetric, 3):
        along, shape = np.arange(3) == axis, np.array([9 if spacing.volumetric else 1, 17, 19])
        shape[axis] = 2 * margins[axis] + 5 * alignment[axis] + 3
        scene = Scene.holding(noise((1, *shape)))
        stage, image = settled(family, replace(scene, image=replace(scene.image, spacing=spacing)))
        start, stop = along * alignment, np.where(along, 2 * margins + 4 * alignment, shape)
        tile = stage.compute(contract.cropped(image, start, stop)).data
        core = np.arange(margins[axis], margins[axis] + 3 * alignment[axis], cell[axis])
        whole = stage.compute(image).data.take((core + start[axis]) // cell[axis], axis + 1)
        assert_close(tile.take(core // cell[axis], axis + 1), whole)


def test_threads_change_nothing(family):
    family, image = settled(family, Scene.holding(noise((1, 1, 530, 260))))
    contract.assert_same_on_any_threads(lambda: family.compute(image).data)


def test_settings_survive_json_with_what_they_learned(family):
    adapted, _ = settled(family, Scene.of())
    for stage in (family, adapted):
        contract.assert_declared(stage, Features)
    assert settled(adapted, Scene.holding(noise((1, 1, 9, 9))))[0] == adapted


def test_it_serves_in_a_method_and_its_model_file(family, tmp_path):
    image, strokes, truth = halves()
    method = ts.METHODS["hsiao"].but(features=[family, Laws(masks=["S3S3"])])
    model = ts.fit(image, strokes, method=method, iterations=2)
    model.save(tmp_path / "model.json")
    labels = ts.load(tmp_path / "model.json").predict(image)
    np.testing.assert_array_equal(labels, model.predict(image))
    assert agreement(labels, truth) > 0.8
