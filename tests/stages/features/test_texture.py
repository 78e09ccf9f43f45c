import numpy as np
from scipy import ndimage

from napari_texseg.stages.block import PLANAR
from napari_texseg.stages.features import Texture
from napari_texseg.stages.features.energies import IN_PLANE, ISOTROPIC, energies
from napari_texseg.stages.features.texture import GRAIN, Plane
from tests.stages.contract import block
from tests.stages.plain import noise


def test_energies_are_laws_masks_pooled_in_cells():
    padded = np.float32(noise((1, 18, 302)))
    found = dict(zip(("", *ISOTROPIC, *IN_PLANE), energies(padded, (1, 2, 2), False), strict=True))
    level, edge, spot = np.array([[1, 2, 1], [-2, 0, 2], [-1, 2, -1]]) / 4
    masks = {
        "edges along x": (level, edge),
        "lines along y": (spot, level),
        "saddles": (edge, edge),
        "speckle": (spot, spot),
    }
    for name, vectors in masks.items():
        response = ndimage.correlate(padded[0], np.outer(*vectors))[1:-1, 1:-1]
        expected = np.abs(response).reshape(8, 2, 150, 2).mean(axis=(1, 3))
        np.testing.assert_allclose(found[name][0], expected, atol=1e-5)


def test_only_the_grain_sees_a_quarter_turn():
    image = ndimage.gaussian_filter(noise((1, 1, 64, 64)), (0, 0, 0.5, 2))
    upright = Texture().compute(block(image)).data
    turned = np.rot90(Texture().compute(block(np.rot90(image, 1, (2, 3)))).data, -1, (2, 3))
    changed = np.abs(upright - turned).max(axis=(1, 2, 3)) > 1e-2
    assert {Plane.named(name).view for name in np.array(Texture().names(1, PLANAR))[changed]} == {
        GRAIN
    }


def test_names_can_be_read_back():
    names = Texture().names(5, PLANAR._replace(z=1.0))
    assert [Plane.named(name).name for name in names] == names
    assert Plane.named("E5L5") is None
