import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_texseg.pipeline import strokes as module
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.strokes import Strokes

IDS = (2, 300, 70000)


@given(st.tuples(*[st.integers(1, 6)] * 4), st.integers(0, 99))
def test_a_drawn_window_is_that_part_of_the_labels(shape, seed):
    random = np.random.default_rng(seed)
    indices = random.integers(0, 4, shape)
    start = random.integers(0, shape[1:])
    window = Window(tuple(start), tuple(random.integers(start, shape[1:]) + 1))
    plane = random.integers(shape[0])
    drawn = Strokes.of(np.array((0, *IDS))[indices], shape).draw(plane, shape[1:], window, IDS)
    np.testing.assert_array_equal(drawn, indices[plane][window.slices])


@given(st.sampled_from(["?", "u1", ">i2", "f4", "i8"]), st.sets(st.integers(0, 301 * 403 - 1)))
def test_sparse_strokes_are_all_found(dtype, positions):
    labels = np.zeros((301, 403), dtype)
    labels.flat[list(positions)] = 1
    assert Strokes.of(labels, labels.shape).positions.tolist() == sorted(positions)


def test_too_much_paint_is_refused(monkeypatch):
    monkeypatch.setattr(module, "MAX_PAINTED", 99)
    with pytest.raises(ValueError, match="More than 99 pixels"):
        Strokes.of(np.ones((10, 10), int), (10, 10))


def test_labels_are_scanned_in_slabs(monkeypatch):
    labels = np.random.default_rng(0).integers(0, 3, (3, 5, 7, 4))
    monkeypatch.setattr(module, "_SLAB", 9)
    strokes = Strokes.of(labels, labels.shape)
    np.testing.assert_array_equal(strokes.positions, np.flatnonzero(labels))
    np.testing.assert_array_equal(strokes.labels, labels[labels > 0])
