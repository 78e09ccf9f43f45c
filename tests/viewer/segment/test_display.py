"""Stacks, channels, pyramids and lazy images."""

import dask.array as da
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import napari_texseg as ts
from napari_texseg.io.layers import layer_axes
from napari_texseg.pipeline import tiling
from napari_texseg.viewer.segment import display, teaching, work
from napari_texseg.viewer.segment.guidance import guidance
from napari_texseg.viewer.segment.measures import Scale
from napari_texseg.viewer.segment.tiled import Pieces, Tiled
from tests.scenes import agreement, halves

IMAGE, STROKES, TRUTH = halves()


@pytest.fixture
def small_tiles(monkeypatch):
    """So that a small image is treated as a huge one is."""
    monkeypatch.setitem(tiling._LARGEST, 2, 256**2)
    monkeypatch.setitem(tiling._TRAINING, 2, 128**2)
    monkeypatch.setattr(work, "_EFFORTLESS", 0)
    monkeypatch.setattr(display, "_ONE_TEXTURE", 512**2)


@pytest.mark.parametrize(
    ("shape", "labels"),
    [((2, 3, 4), "tcz"), ((3,), "c"), ((2,), "t"), ((6,), "z"), ((2, 3), "zc")],
)
def test_a_stack_is_read_by_its_axis_labels(viewer, start, loop, shape, labels):
    data = np.stack([halves(seed=n)[0] for n in range(np.prod(shape))]).reshape(*shape, 96, 128)
    image = viewer.add_image(data, axis_labels=(*labels, "y", "x"), rgb=False)
    session = start()
    assert layer_axes(image) == labels.upper() + "YX"
    teaching.pick_class(session, 1)
    strokes = session.subject.strokes
    strokes.data[(0,) * (strokes.ndim - 2)] = STROKES
    strokes.refresh()
    session.choose(probabilities=True, uncertainty=True)
    loop.settle()
    result = session.display.layer("segmentation")
    expected = ts.segment(image, strokes)
    np.testing.assert_array_equal(np.squeeze(result.data), expected)
    assert result.data.shape == strokes.data.shape


def test_the_axes_can_be_read_another_way(viewer, start, loop):
    image = viewer.add_image(np.stack([halves(seed=n)[0] for n in range(3)]), rgb=False)
    viewer.add_labels(np.stack([STROKES, 0 * STROKES, 0 * STROKES]))
    session = start()
    assert session.result.job.source.spatial_dims == 3
    session.subjects.read_as(image, axes="CYX")
    loop.settle()
    expected = ts.segment(image.data, STROKES, channel_axis=0)
    np.testing.assert_array_equal(session.display.layer("segmentation").data, expected)


@pytest.mark.usefixtures("readers")
def test_a_tiffs_axes_and_pixel_size_count(viewer, start, loop, tmp_path):
    metadata = {"axes": "TYX", "unit": "um"}
    path = tmp_path / "series.tif"
    tifffile.imwrite(path, np.stack([IMAGE] * 5), imagej=True, resolution=(4, 4), metadata=metadata)
    (image,) = viewer.open(path, plugin="napari")
    viewer.add_labels(STROKES)
    session = start()
    assert layer_axes(image) == "TYX"
    assert Scale.of(session.subject, session.result) == ((0.25, 0.25), 0.0625, "µm")


def test_planes_are_segmented_as_the_user_looks(viewer, start, loop, small_tiles):
    image = viewer.add_image(np.stack([IMAGE] * 4), axis_labels=("t", "y", "x"))
    viewer.add_labels(np.stack([STROKES, *[0 * STROKES] * 3]))
    viewer.dims.set_current_step(0, 0)
    session = start()
    result = session.display.layer("segmentation")
    assert [bool(result.data[t].any()) for t in range(4)] == [True, False, False, False]
    assert "Press Segment" in guidance(session)
    viewer.dims.set_current_step(0, 2)
    loop.settle()
    assert [bool(result.data[t].any()) for t in range(4)] == [True, False, True, False]
    expected = ts.segment(image, session.subject.strokes)
    np.testing.assert_array_equal(np.asarray(result.data), expected)  # as saving the layer does
    session.segment()
    loop.settle()
    assert session.result.complete
    np.testing.assert_array_equal(session.display.labels(), expected)


class Watched:
    """An array that notes which of its pixels were read."""

    def __init__(self, values):
        self.values, self.read = values, np.zeros(values.shape, bool)
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, values.ndim

    def __getitem__(self, index):
        self.read[index] = True
        return self.values[index]


def test_a_lazy_pyramid_is_segmented_only_in_view(viewer, start, loop, small_tiles):
    watched = Watched(np.tile(IMAGE, (32, 24)))
    levels = [da.from_array(watched, chunks=128), watched.values[::8, ::8]]
    viewer.add_image(levels, contrast_limits=(0, 255))
    strokes = np.zeros(watched.shape, np.uint8)
    strokes[:96, :128] = STROKES
    viewer.add_labels(strokes)
    viewer.scene.camera.center, viewer.scene.camera.zoom = (1100, 1100), 8
    session = start()
    finest = session.display.layer("segmentation").data[0]
    assert agreement(finest[1056:1152, 1024:1152], TRUTH) > 0.85
    assert not finest[2000:2100, 2000:2100].any()
    viewer.scene.camera.center = (2050, 2050)
    loop.settle()
    assert finest[2000:2100, 2000:2100].all()
    assert watched.read.mean() < 0.4


def test_a_coarser_level_overlays_the_finest(viewer, start, loop):
    image = viewer.add_image([IMAGE.repeat(2, 0).repeat(2, 1), IMAGE])
    viewer.add_labels(STROKES.repeat(2, 0).repeat(2, 1))
    session = start()
    session.subjects.configure(image, level=1)
    loop.settle()
    result = session.display.layer("segmentation")
    np.testing.assert_array_equal(result.data, ts.segment(IMAGE, STROKES))
    np.testing.assert_allclose(result.data_to_world((-0.5, -0.5)), (-0.5, -0.5))
    assert Scale.of(session.subject, session.result).area == 4


ends = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)
boxes = st.tuples(ends, ends).map(lambda box: tuple(slice(*end) for end in box))


@given(st.lists(boxes, max_size=4), boxes, st.integers(1, 3))
def test_pieces_read_like_the_array_that_they_are_of(put, asked, step):
    whole, pieces = np.zeros((20, 20), int), Pieces((20, 20), np.dtype(int), None)
    for number, index in enumerate(put):
        whole[index] = np.arange(400).reshape(20, 20)[index] + 1000 * number
        pieces.put(number, index, whole[index].copy())
    np.testing.assert_array_equal(Tiled(pieces, step)[asked], whole[::step, ::step][asked])
