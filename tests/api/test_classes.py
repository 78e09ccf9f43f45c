"""Whatever is painted gives a usable result, or a sentence that says what to paint."""

import numpy as np
import pytest

import napari_texseg as ts
from tests.scenes import agreement, halves

IMAGE, STROKES, TRUTH = halves()
every_method = pytest.mark.parametrize("method", ts.METHODS)


@every_method
def test_ids_come_back(method):
    ids = np.array([0, 70000, 7])
    model = ts.fit(IMAGE, ids[STROKES], method=method)
    assert model.classes == (7, 70000)
    labels = model.predict(IMAGE)
    assert agreement(labels, ids[TRUTH]) > 0.85
    assert agreement(np.take(model.classes, model.predict_proba(IMAGE).argmax(0)), labels) > 0.99


@every_method
def test_segment_is_fit_then_predict(method):
    expected = ts.fit(IMAGE, STROKES, method=method).predict(IMAGE, STROKES)
    np.testing.assert_array_equal(ts.segment(IMAGE, STROKES, method=method), expected)


@every_method
def test_the_last_step_is_the_result(method):
    steps = [(step.iteration, step.labels) for step in ts.steps(IMAGE, STROKES, method=method)]
    assert [iteration for iteration, _ in steps] == list(range(len(steps)))
    np.testing.assert_array_equal(steps[-1][1], ts.segment(IMAGE, STROKES, method=method))


@pytest.mark.parametrize(
    ("strokes", "words"), [(STROKES * 0, "Nothing"), (STROKES > 0, "one class")]
)
def test_too_few_classes(strokes, words):
    with pytest.raises(ValueError, match=f"{words}.*Paint"):
        ts.segment(IMAGE, strokes)


@every_method
def test_a_class_of_one_pixel(method):
    strokes = np.where(STROKES == 1, 1, 0)
    strokes[48, 100] = 2
    labels = ts.segment(IMAGE, strokes, method=method)
    assert np.mean(labels[:, :50] == 1) > 0.9
    assert np.mean(labels[44:52, 96:104] == 2) > 0.5


@every_method
def test_a_class_on_a_saturated_patch(method):
    image = np.where(TRUTH == 2, 255, IMAGE).astype(np.uint8)
    assert agreement(ts.segment(image, STROKES, method=method), TRUTH) > 0.85


def test_a_class_painted_only_on_masked_pixels():
    with pytest.raises(ValueError, match="Class 2 is painted only on"):
        ts.segment(IMAGE, STROKES, mask=TRUTH == 1)


@every_method
def test_a_constant_image_has_one_class(method):
    with pytest.warns(UserWarning, match="Only 1 class"):
        labels = ts.segment(np.full((40, 50), 9), n_classes=3, method=method)
    assert (labels == 1).all()


def test_labels_as_whole_floats():
    np.testing.assert_array_equal(ts.segment(IMAGE, STROKES * 1.0), ts.segment(IMAGE, STROKES))


def test_bool_labels_are_class_one():
    model = ts.fit([IMAGE, IMAGE], [STROKES == 1, np.where(STROKES == 2, 2, 0)])
    assert agreement(model.predict(IMAGE), TRUTH) > 0.9


@pytest.mark.parametrize(
    ("strokes", "words"),
    [
        (-STROKES, "negative"),
        (STROKES / 2, "whole numbers"),
        (np.where(STROKES, STROKES, np.nan), "whole numbers"),
        (STROKES.T, r"\(128, 96\).*\(96, 128\)"),
        (np.arange(IMAGE.size).reshape(IMAGE.shape), "limit is 255"),
    ],
)
def test_bad_labels_are_named(strokes, words):
    with pytest.raises(ValueError, match=words):
        ts.segment(IMAGE, strokes)


@pytest.mark.parametrize("count", [0, 1, 256])
def test_bad_class_counts(count):
    with pytest.raises(ValueError, match="n_classes must be from 2 to 255"):
        ts.segment(IMAGE, n_classes=count)
