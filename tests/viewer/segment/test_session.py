import gc
import weakref

import numpy as np
import pytest
from napari.components import ViewerModel
from napari.utils._test_utils import read_only_mouse_event
from napari.utils.interactions import (
    mouse_move_callbacks,
    mouse_press_callbacks,
    mouse_release_callbacks,
)

import napari_texseg as ts
from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.automatic import open_choices
from napari_texseg.viewer.segment.guidance import guidance
from tests.scenes import agreement, grain, halves

IMAGE, STROKES, TRUTH = halves()


def shown(session):
    return np.asarray(session.display.layer("segmentation").data)


def assert_fresh(session, **options):
    subject = session.subject
    assert session.settled
    np.testing.assert_array_equal(
        shown(session), ts.segment(subject.image, subject.strokes, **options)
    )


def box(x, y=(20, 70), width=10):
    return np.array([[y[0], x], [y[0], x + width], [y[1], x + width], [y[1], x]], float)


def test_guides_from_an_empty_viewer_to_a_result(viewer, start, loop):
    viewer.add_points([[1, 1]])
    session = start()
    assert "Open an image" in guidance(session)
    viewer.add_image(IMAGE)
    loop.settle()
    assert "Click a class" in guidance(session)
    teaching.pick_class(session, 1)
    strokes = viewer.layers.selection.active
    assert (strokes.mode, strokes.selected_label) == ("paint", 1)
    strokes.data_setitem(np.nonzero(STROKES == 1), 1)
    loop.settle()
    assert "Class 2" in guidance(session)
    assert session.result is None
    strokes.data_setitem(np.nonzero(STROKES == 2), 2)
    loop.settle()
    assert agreement(shown(session), TRUTH) > 0.95
    assert viewer.layers.selection.active == viewer.layers[-1] == strokes


def test_follows_strokes_erasing_undo_and_new_data(painted, loop):
    strokes = painted.subject.strokes
    for edit in (
        lambda: strokes.paint((48, 64), 3),
        lambda: strokes.paint((20, 25), 0),
        strokes.undo,
        strokes.undo,
        strokes.redo,
        lambda: setattr(strokes, "data", STROKES[::-1, ::-1].copy()),
    ):
        before = painted.result
        edit()
        loop.settle()
        assert painted.result is not before
        assert_fresh(painted)
    assert len(painted.viewer.layers) == 3


def test_the_first_answer_to_a_stroke_is_a_reclassification(painted, loop):
    strokes = painted.subject.strokes
    strokes.paint((48, 20), 1)
    loop.settle()
    before, result = shown(painted), painted.result
    strokes.data = np.where(STROKES == 2, 300, STROKES)
    while shown(painted) is before:
        loop.step()
    assert painted.result is result  # it did not wait for the whole training
    assert agreement(shown(painted), np.where(TRUTH == 2, 300, 1)) > 0.9


def test_erasing_a_class_takes_the_result_away(painted, loop):
    painted.subject.strokes.data_setitem(np.nonzero(STROKES == 2), 0)
    loop.settle()
    assert [layer.name for layer in painted.viewer.layers] == ["image", "strokes"]
    assert painted.model is None


def test_follows_the_pixels(painted, loop):
    image = painted.subject.image
    image.data = IMAGE[:, ::-1].copy()
    loop.settle()
    assert_fresh(painted)
    image.data[:30] = grain((30, 128), 2)
    image.refresh()
    loop.settle()
    assert_fresh(painted)


@pytest.mark.parametrize("name", ts.METHODS)
def test_runs_every_method(painted, loop, name):
    painted.choose(method=ts.METHODS[name])
    loop.settle()
    assert_fresh(painted, method=name)
    teaching.find_classes(painted, 2)
    loop.settle()
    layer = painted.viewer.layers["image segmentation"]
    np.testing.assert_array_equal(layer.data, ts.segment(IMAGE, method=name, n_classes=2))


def test_a_redraw_redoes_nothing(painted, loop):
    result, data = painted.result, painted.display.layer("segmentation").data
    for layer in painted.viewer.layers:
        layer.refresh()
    loop.settle()
    assert painted.result is result
    assert painted.display.layer("segmentation").data is data


@pytest.mark.parametrize("steps", [1, 3, 5, 8])
def test_a_stroke_in_mid_run_wins(painted, loop, steps):
    painted.subject.strokes.paint((48, 64), 3)
    for _ in range(steps):
        loop.step()
    painted.subject.strokes.paint((48, 64), 1)
    loop.settle()
    assert_fresh(painted)


@pytest.mark.parametrize("steps", [0, 2, 5, 8])
@pytest.mark.parametrize("name", ["image", "strokes", "image segmentation"])
def test_a_layer_deleted_in_mid_run(painted, loop, name, steps):
    painted.subject.strokes.paint((48, 64), 3)
    for _ in range(steps):
        loop.step()
    painted.viewer.layers.remove(name)
    loop.pause()
    assert not painted.problem
    if name == "strokes":
        assert painted.subject.strokes is None  # and never our own output
    assert painted.settled == (name == "image segmentation")


def test_without_live_it_waits_to_be_asked(painted, loop):
    painted.choose(live=False)
    before = shown(painted)
    painted.subject.strokes.paint((48, 64), 3)
    loop.settle()
    np.testing.assert_array_equal(shown(painted), before)
    assert "Press Segment" in guidance(painted)
    painted.segment()
    loop.settle()
    assert_fresh(painted)


def test_cancelled_work_is_finished_on_request(painted, loop):
    painted.subject.strokes.paint((48, 64), 3)
    for _ in range(5):
        loop.step()
    loop.running = None
    painted.stop()
    assert "Press Segment" in guidance(painted)
    painted.segment()
    loop.settle()
    assert_fresh(painted)


def test_the_users_pixels_are_never_overwritten(painted, loop):
    edited = painted.display.layer("segmentation")
    edited.paint((5, 5), 9)
    kept = edited.data.copy()
    painted.subject.strokes.paint((48, 64), 3)
    loop.settle()
    np.testing.assert_array_equal(edited.data, kept)
    assert_fresh(painted)


def test_a_result_chosen_as_strokes_does_not_feed_on_itself(painted, loop):
    result = painted.display.layer("segmentation")
    teaching.use_strokes(painted, result)
    loop.settle()
    assert painted.display.layer("segmentation") != result
    assert_fresh(painted)


def test_renaming_changes_nothing(painted, loop):
    for layer in painted.viewer.layers:
        layer.name += " renamed"
    painted.subject.strokes.paint((48, 64), 3)
    loop.settle()
    assert len(painted.viewer.layers) == 3
    assert_fresh(painted)


def test_outputs_overlay_a_transformed_image(viewer, start, loop):
    where = {"scale": (-2, 2), "translate": (5, 7), "rotate": 30, "units": "um"}
    image = viewer.add_image(IMAGE, **where)
    session = start()
    teaching.pick_class(session, 1)
    session.subject.strokes.data = STROKES
    session.choose(probabilities=True, uncertainty=True)
    loop.settle()
    assert len(viewer.layers) == 5
    for layer in viewer.layers:
        corner = layer.data_to_world((0, 90, 120)[-layer.ndim :])[-2:]
        np.testing.assert_allclose(corner, image.data_to_world((90, 120)))
    expected = session.model.predict_proba(image, session.subject.strokes)
    np.testing.assert_allclose(session.display.layer("probabilities").data, expected)
    np.testing.assert_allclose(session.display.layer("uncertainty").data, 1 - expected.max(0))
    session.choose(probabilities=False, uncertainty=False)
    assert len(viewer.layers) == 3


def test_shapes_take_the_class_in_hand_and_its_colour(viewer, start, loop):
    viewer.add_image(IMAGE)
    session = start()
    teaching.new_strokes(session, shapes=True)
    shapes = session.subject.strokes
    for label, x in [(2, 10), (2, 30), (7, 100)]:
        teaching.pick_class(session, label)
        shapes.add_rectangles(box(x))
        loop.settle()
    assert shapes.features["class"].tolist() == [2, 2, 7]
    assert shapes.text.values.tolist() == ["2", "2", "7"]
    assert_fresh(session)
    output = session.display.layer("segmentation")
    np.testing.assert_allclose(shapes.edge_color[2], output.get_color(7), atol=0.01)
    shapes.mode = "select"
    shapes.selected_data = {1}
    teaching.pick_class(session, 3)
    loop.settle()
    assert session.model.classes == (2, 3, 7)
    shapes.remove_selected()
    loop.settle()
    assert session.model.classes == (2, 7)
    assert_fresh(session)


def test_no_result_interrupts_a_shape_in_mid_drag(viewer, start, loop):
    viewer.add_image(IMAGE)
    shapes = viewer.add_shapes([box(10)], features={"class": [1]})
    session = start()
    teaching.pick_class(session, 2)
    shapes.add_rectangles(box(100))
    loop.step()
    for send, x in ((mouse_press_callbacks, 80), (mouse_move_callbacks, 85)):
        send(
            shapes,
            read_only_mouse_event(type=send.__name__[:-10], position=(x, x), is_dragging=x > 80),
        )
        loop.settle()
    assert len(viewer.layers) == 2
    mouse_release_callbacks(shapes, read_only_mouse_event(type="mouse_release", position=(85, 85)))
    loop.settle()
    assert shapes.nshapes == 3
    assert_fresh(session)


def test_large_ids_and_names_reach_the_model(viewer, start, loop):
    viewer.add_image(IMAGE)
    viewer.add_labels(halves(ids=(300, 70000))[1])
    session = start()
    for label in (300, 70000):
        colours = (layer.get_color(label) for layer in viewer.layers[1:])
        np.testing.assert_allclose(*colours, atol=0.01)
    teaching.rename_class(session, 70000, " <b>x ")
    teaching.recolour_class(session, 300, "#123456")
    assert set(np.unique(shown(session))) == {300, 70000}
    model = session.display.layer("segmentation").metadata["model"]
    assert (model.names, model.colours[300]) == ({70000: "<b>x"}, "#123456")
    session.close()
    again = start()
    assert again.model == model
    assert len(viewer.layers) == 3


def test_an_emptied_viewer_starts_with_new_classes(painted, loop):
    teaching.rename_class(painted, 1, "fine")
    painted.viewer.layers.clear()
    loop.settle()
    assert painted.classes.name(1) == "Class 1"


def test_bad_labels_are_a_sentence(painted, loop):
    painted.subject.strokes.data = -STROKES
    loop.settle()
    assert "negative" in guidance(painted)
    painted.subject.strokes.data = STROKES
    loop.settle()
    assert_fresh(painted)


def test_strokes_on_several_images_train_one_model(painted, loop):
    viewer, first = painted.viewer, painted.subject
    second = viewer.add_image(halves((80, 90), seed=4)[0])
    painted.subjects.choose(second)
    loop.settle()
    assert not first.strokes.visible
    assert agreement(shown(painted), halves((80, 90))[2]) > 0.9
    teaching.add_class(painted)
    strokes = painted.subject.strokes
    strokes.paint((40, 45), 3)
    loop.settle()
    model = ts.fit([first.image, second], [first.strokes, strokes])
    np.testing.assert_array_equal(shown(painted), model.predict(second, strokes))
    painted.choose(together=False)
    loop.settle()
    assert painted.result is None


def test_a_mask_and_further_layers(painted, loop):
    viewer, image = painted.viewer, painted.subject.image
    mask = viewer.add_labels((np.indices(IMAGE.shape)[0] > 10).astype(int), name="mask")
    extra = viewer.add_image(grain(IMAGE.shape, 1, 9))
    painted.subjects.configure(image, mask=mask, channels=(extra,))
    for unfiltered in (0, 1):
        painted.choose(unfiltered=bool(unfiltered))
        loop.settle()
        method = ts.METHODS["default"].but(extra_channels=unfiltered)
        expected = ts.segment([image, extra], STROKES, mask=mask, method=method)
        np.testing.assert_array_equal(shown(painted), expected)
    viewer.layers.remove(mask)
    viewer.layers.remove(extra)
    loop.settle()
    assert_fresh(painted)


def test_what_was_chosen_shows_and_can_be_overruled(painted, loop):
    choices = open_choices(painted.choices.method)
    assert 1 <= len(choices) <= 2
    for choice in choices:
        made = choice.made(painted.result)
        assert made > 0
        painted.choose(method=choice.overruled(painted.choices.method, made / 2))
        loop.settle()
        assert choice.made(painted.result) == pytest.approx(made / 2, abs=0.01)
        assert_fresh(painted, method=painted.choices.method)


def test_classes_are_found_corrected_and_given_up(painted, loop):
    own = painted.subject.strokes
    for count in (3, 2):
        teaching.find_classes(painted, count)
        loop.settle()
        np.testing.assert_array_equal(shown(painted), ts.segment(IMAGE, n_classes=count))
    other = 3 - shown(painted)[48, 20]
    teaching.pick_class(painted, other)
    painted.subject.strokes.paint((48, 20), other)
    loop.settle()
    assert shown(painted)[48, 20] == other
    assert painted.model.classes == (1, 2)
    teaching.back_to_strokes(painted)
    loop.settle()
    assert painted.subject.strokes == own
    np.testing.assert_array_equal(own.data, STROKES)
    assert_fresh(painted)


def test_a_constant_image_has_fewer_classes_and_says_so(viewer, start, loop):
    viewer.add_image(np.full((64, 64), 7))
    session = start()
    teaching.find_classes(session, 4)
    loop.settle()
    assert "Only 1 class" in guidance(session)


def test_a_model_is_applied_and_trained_further(painted, start, loop, tmp_path):
    teaching.rename_class(painted, 1, "fine")
    path = painted.model.save(tmp_path / "a.texseg")
    before = shown(painted)
    teaching.open_model(painted, path)
    loop.settle()
    np.testing.assert_array_equal(shown(painted), before)  # its strokes do not count twice
    viewer = ViewerModel()
    image = viewer.add_image(halves(seed=5)[0])
    session = start(viewer)
    teaching.open_model(session, path)
    loop.settle()
    np.testing.assert_array_equal(shown(session), ts.load(path).predict(image))
    teaching.add_class(session)
    strokes = session.subject.strokes
    strokes.paint((48, 64), 3)
    loop.settle()
    further = ts.fit(image, strokes, base=ts.load(path))
    np.testing.assert_array_equal(shown(session), further.predict(image, strokes))
    assert session.model.names == {1: "fine"}


def test_earlier_results_are_let_go(painted, loop):
    job = weakref.ref(painted.result.job)
    for x in (60, 70):
        painted.subject.strokes.paint((48, x), 1)
        loop.pause()
    gc.collect()
    assert job() is None
