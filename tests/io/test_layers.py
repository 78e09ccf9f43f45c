"""Layers as sources and strokes. The answers come from napari's own `get_value` and transforms."""

import dask.array as da
import numpy as np
import pytest
from napari.layers import Image, Labels, Points, Shapes

from napari_texseg.io.layers import is_layer, layer_axes, layer_source, layer_strokes
from napari_texseg.pipeline.places import Window

TRANSFORMS = [
    {},
    {"scale": (1.4, 0.5), "translate": (-3.2, 4.1)},
    {"scale": (-1, 1), "translate": (30, 0)},
    {"rotate": 30, "translate": (5, -9)},
    {"affine": [[1.1, 0.3, 2], [0, 0.8, 1], [0, 0, 1]]},
]


def picture(*shape):
    return np.random.default_rng(0).integers(0, 255, shape, np.uint8)


def dense(drawing, image, **reading):
    source = layer_source(image, **reading)
    strokes = layer_strokes(drawing, image, source, reading.get("level", 0))
    out = np.zeros(source.shape, np.uint32)
    out.ravel()[strokes.positions] = strokes.labels
    return out


def centres(image, drawing):
    """Each image pixel's centre in the drawing's coordinates."""
    points = [drawing.world_to_data(image.data_to_world(at)) for at in np.ndindex(image.data.shape)]
    return np.reshape(points, (*image.data.shape, -1))


def box(top, left, bottom, right):
    return np.array([[top, left], [top, right], [bottom, right], [bottom, left]], float)


def test_arrays_are_not_layers():
    assert is_layer(Image(picture(8, 8)))
    assert not is_layer(picture(8, 8))


@pytest.mark.parametrize("own", TRANSFORMS[:4:3])
@pytest.mark.parametrize("theirs", TRANSFORMS)
def test_labels_fall_on_the_pixels_under_them(own, theirs):
    painted = np.zeros((25, 37), np.uint32)
    painted[5:15, 4:16], painted[16:22, 2:14] = 70000, 7
    image, labels = Image(picture(30, 32), **own), Labels(painted, **theirs)
    y, x = np.moveaxis(np.floor(centres(image, labels) + 0.500001).astype(int), -1, 0)
    expected = np.pad(painted, 200)[y + 200, x + 200]
    assert set(np.unique(expected)) == {0, 7, 70000}
    np.testing.assert_array_equal(dense(labels, image), expected)
    mask = layer_source(image, mask=labels).read(0, Window((0, 2, 3), (1, 28, 30))).valid
    np.testing.assert_array_equal(mask[0], expected[2:28, 3:30] > 0)


def test_units_are_converted_as_on_screen():
    painted = np.zeros((20, 20), np.uint8)
    painted[3:6, 8:12] = 1
    image = Image(picture(20, 20), scale=(0.5, 0.5), units="um")
    labels = Labels(painted, scale=(500, 500), units="nm")
    np.testing.assert_array_equal(dense(labels, image), painted)
    source = layer_source(image)
    assert (source.pixel_size, source.unit[1:]) == ((0.5, 0.5), "m")


def test_a_drawing_with_more_or_fewer_axes():
    painted = np.zeros((3, 20, 20), np.uint8)
    painted[0, 2:4], painted[2, 9:11] = 1, 2
    flat = painted.max(axis=0)
    np.testing.assert_array_equal(dense(Labels(painted), Image(picture(20, 20))), flat)
    stack = Image(picture(3, 20, 20))
    np.testing.assert_array_equal(dense(Labels(painted), stack, channel_axis=0), flat)
    np.testing.assert_array_equal(dense(Labels(flat), stack, channel_axis=0), flat)
    with pytest.warns(UserWarning, match="every plane"):
        np.testing.assert_array_equal(dense(Labels(flat), stack), [flat] * 3)


@pytest.mark.parametrize("theirs", TRANSFORMS)
def test_shapes_fall_on_the_pixels_under_them(theirs):
    image = Image(picture(30, 32), scale=(1.3, 0.9))
    shapes = Shapes(
        [box(-5.2, 3.3, 8.1, 14.45), box(10.2, 4.3, 22.2, 20.3)],
        shape_type=["rectangle", "ellipse"],
        features={"class": [300, 2]},
        **theirs,
    )
    y, x = np.moveaxis(centres(image, shapes), -1, 0)
    radius = np.hypot((y - 16.2) / 6, (x - 12.3) / 8)
    expected = 300 * ((y > -5.2) & (y < 8.1) & (x > 3.3) & (x < 14.45)) + 2 * (radius < 1)
    clear = np.abs(radius - 1) > 0.002
    np.testing.assert_array_equal(dense(shapes, image)[clear], expected[clear])
    valid = layer_source(image, mask=shapes).read(0, Window.whole((1, 30, 32))).valid[0]
    np.testing.assert_array_equal(valid[clear], expected[clear] > 0)


def test_the_top_shape_wins_lines_have_width_and_strays_are_noted():
    shapes = Shapes(
        [box(2, 2, 9, 9), box(5, 5, 12, 12), [[20, 3], [20, 25]], box(50, 50, 60, 60)],
        shape_type=["rectangle", "rectangle", "line", "polygon"],
        edge_width=[1, 1, 5, 1],
        z_index=[1, 0, 0, 0],
        features={"class": ["b", "a", "b", "a"]},
    )
    expected = np.zeros((30, 30))
    expected[5:13, 5:13], expected[2:10, 2:10], expected[18:23, 3:26] = 1, 2, 2
    with pytest.warns(UserWarning, match="One shape is outside"):
        np.testing.assert_array_equal(dense(shapes, Image(picture(30, 30))), expected)


def test_shapes_drawn_across_the_slices():
    rectangle = np.insert(box(1, 3, 4, 9), 1, 6, axis=1)  # in the plane y = 6
    line = [[3.4, 2, 12], [3.4, 9, 12]]  # in the plane x = 12
    shapes = Shapes([rectangle, line], shape_type=["rectangle", "line"], edge_width=3)
    expected = np.zeros((8, 12, 16))
    expected[1:5, 6, 3:10], expected[2:5, 2:10, 12] = 1, 2
    np.testing.assert_array_equal(dense(shapes, Image(picture(8, 12, 16))), expected)


def test_shapes_of_one_colour_are_one_class():
    boxes = [box(0, 0, 2, 2), box(4, 4, 6, 6), box(8, 8, 10, 10)]
    shapes = Shapes(boxes, face_color=["red", "blue", "red"])
    assert dense(shapes, Image(picture(12, 12))).diagonal()[1::4].tolist() == [1, 2, 1]


def test_a_pyramid_is_read_at_the_level_asked_for():
    full = picture(32, 32)
    image, painted = Image([full, full[::4, ::4]]), np.zeros((32, 32), np.uint8)
    painted[8:16, 20:32] = 3
    assert layer_source(image).shape == (32, 32)
    assert layer_source(image, level=1).pixel_size == (4, 4)
    np.testing.assert_array_equal(dense(Labels(painted), image, level=1), painted[::4, ::4])


@pytest.mark.parametrize(
    ("shape", "options", "axes", "reading"),
    [
        ((20, 20, 3), {"rgb": True}, "YX", (2, 2)),
        ((20, 20, 3), {"rgb": False}, "ZYX", (None, 3)),
        ((3, 20, 20), {"axis_labels": ("channel", "y", "x")}, "CYX", (0, 2)),
        ((5, 20, 20), {"units": ("s", "um", "um")}, "TYX", (None, 2)),
        ((2, 5, 3, 20, 20), {"metadata": {"axes": "TZCYX"}}, "TZCYX", (2, 3)),
        ((2, 5, 3, 20, 20), {}, "TTZYX", (None, 3)),
    ],
)
def test_axes_come_from_the_layer(shape, options, axes, reading):
    image = Image(picture(*shape), **options)
    source = layer_source(image)
    assert (layer_axes(image), source.channel_axis, source.spatial_dims) == (axes, *reading)


@pytest.mark.parametrize("lazy", [np.asarray, da.from_array])
def test_further_layers_are_channels(lazy):
    colour, planes, grey = picture(20, 24, 4), picture(2, 20, 24), picture(20, 24) // 2
    source = layer_source([Image(colour, rgb=True), Image(lazy(planes)), Image(grey)])
    values = source.read(0, Window.whole(source.extent)).values[:, 0]
    np.testing.assert_array_equal(values, [*np.moveaxis(colour, -1, 0)[:3], *planes, grey])
    assert source.lazy == (lazy is da.from_array)


def test_unsuitable_layers_are_named():
    image = Image(picture(20, 20))
    with pytest.raises(ValueError, match="moved cannot serve as a channel"):
        layer_source([image, Image(picture(20, 20), translate=(3, 0), name="moved")])
    with pytest.raises(TypeError, match="Labels or a Shapes"):
        dense(Points([[1, 1]]), image)
