import dask.array as da
import numpy as np
import pytest
from napari.components import ViewerModel

from napari_texseg.viewer.outputs import is_output, show_labels, show_planes
from napari_texseg.viewer.placement import Placement

COLOURS = {1: "#ff0000", 70000: "#0000ff"}
TRANSFORMS = [
    {"scale": (-2, 0.5), "translate": (5, -3), "units": "um"},
    {"rotate": 30, "shear": [0.4], "scale": (1, 3)},
    {"affine": [[1, 0.3, 4], [-0.2, 2, 1], [0, 0, 1]], "translate": (1, 2)},
]


def ones(*shape):
    return np.ones(shape, np.uint32)


@pytest.fixture
def viewer():
    return ViewerModel()


@pytest.fixture
def placement(viewer):
    return Placement.of(viewer.add_image(np.zeros((6, 8)), name="cells"))


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_outputs_overlay_their_source_and_follow_it_on_a_rerun(viewer, transform):
    image = viewer.add_image(np.zeros((6, 8)), **transform)
    for _ in range(2):
        labels = show_labels(viewer, "labels", ones(6, 8), Placement.of(image), COLOURS)
        planes = show_planes(viewer, "features", ones(2, 6, 8), Placement.of(image), "ab")
        np.testing.assert_allclose(labels.data_to_world((4, 7)), image.data_to_world((4, 7)))
        np.testing.assert_allclose(
            planes.data_to_world((1, 4, 7)), (1, *image.data_to_world((4, 7)))
        )
        assert labels.units == planes.units[1:] == image.units
        image.translate = (9, 9)
    assert len(viewer.layers) == 3


def test_a_level_of_a_pyramid_covers_the_same_ground(viewer):
    image = viewer.add_image([np.zeros((8, 8)), np.zeros((2, 2))], scale=(2, 2), rotate=30)
    labels = show_labels(viewer, "labels", ones(2, 2), Placement.of(image, 1), COLOURS)
    np.testing.assert_allclose(labels.data_to_world((1, 0)), image.data_to_world((5.5, 1.5)))


def test_a_result_shows_over_every_channel(viewer):
    image = viewer.add_image(np.zeros((2, 3, 6, 8)), rgb=False)
    labels = show_labels(viewer, "labels", ones(2, 6, 8), Placement.of(image, 0, 1), COLOURS)
    assert [labels.get_value((1, c, 2, 2), world=True) for c in range(3)] == [1, 1, 1]
    for channel in range(3):
        assert np.round(labels.world_to_data((1, channel, 2, 2))).tolist() == [1, 0, 2, 2]


def test_a_rerun_finds_its_layer_by_identity(viewer, placement):
    theirs = viewer.add_labels(ones(6, 8) * 5, name="cells labels")
    first = show_labels(viewer, "labels", ones(6, 8), placement, COLOURS)
    first.name = "renamed"
    assert show_labels(viewer, "labels", ones(6, 8) * 70000, placement, COLOURS) is first
    assert (first.data == 70000).all()
    assert first.get_color(70000).tolist() == [0, 0, 1, 1]
    assert (theirs.data == 5).all()
    assert [is_output(layer) for layer in viewer.layers] == [False, True, False]
    assert viewer.layers.selection.active is theirs


@pytest.mark.parametrize(
    "edit",
    [
        lambda layer: layer.paint((1, 1), 9),
        lambda layer: layer.data.fill(9),
        lambda layer: setattr(layer, "data", ones(6, 8) * 9),
    ],
)
def test_an_edited_output_is_never_overwritten(viewer, placement, edit):
    first = show_labels(viewer, "labels", ones(6, 8), placement, COLOURS)
    edit(first)
    second = show_labels(viewer, "labels", ones(6, 8), placement, COLOURS)
    assert second is not first
    assert first.data[1, 1] == 9
    assert show_labels(viewer, "labels", ones(6, 8), placement, COLOURS) is second


def test_lazy_results_replace_each_other(viewer, placement):
    for data in (
        da.ones((6, 8), dtype="u1"),
        [da.ones((6, 8), dtype="u1"), ones(3, 4)],
        ones(6, 8),
    ):
        show_labels(viewer, "labels", data, placement, COLOURS)
    assert len(viewer.layers) == 2


def test_name_and_contrast_follow_the_plane_in_view(viewer, placement):
    ramp = np.linspace(0, 1, 48, dtype="f4").reshape(6, 8)
    layer = show_planes(viewer, "features", np.stack([ramp, 100 * ramp]), placement, ["E5", "R5"])
    viewer.dims.set_point(0, 0)
    assert layer.name == "cells features: E5"
    viewer.dims.set_point(0, 1)
    assert layer.name == "cells features: R5"
    assert layer.contrast_limits == pytest.approx([0.5, 99.5])
