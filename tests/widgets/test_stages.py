import threading
from typing import Literal

import dask.array as da
import numpy as np
import pytest
from qtpy.QtCore import QThreadPool

import napari_texseg as ts
from napari_texseg.io.layer_grid import Grid
from napari_texseg.viewer import stages
from napari_texseg.viewer.outputs import is_output, mark_of
from napari_texseg.widgets.batch.dock import Batch
from napari_texseg.widgets.refine import Refine
from napari_texseg.widgets.stages import (
    ClassifyDock,
    ClusterDock,
    FeaturesDock,
    ReduceDock,
    SmoothDock,
)
from napari_texseg.widgets.statistics import StatisticsDock
from tests.scenes import agreement, halves

IMAGE, STROKES, TRUTH = halves()
STAGES = FeaturesDock, SmoothDock, ReduceDock, ClassifyDock, ClusterDock, StatisticsDock


@pytest.fixture
def run(settle):
    def ran(dock):
        dock.go.click()
        return settle(dock.task)

    return ran


@pytest.fixture
def scene(viewer):
    return viewer.add_image(IMAGE, name="x"), viewer.add_labels(STROKES.copy(), name="strokes")


@pytest.fixture
def smoothed(viewer):
    planes = ts.smooth(ts.extract_features(IMAGE))
    viewer.add_image(planes, name="planes", metadata={"axes": "CYX"})
    return planes


def on(dock, name):
    dock.image.box.layer = dock.viewer.layers[name]
    return dock


def likeliest(probabilities):
    return probabilities.argmax(axis=0) + 1


def test_every_dock_opens_on_anything_and_says_what_to_do(viewer, open_dock, untipped):
    docks = [open_dock(kind) for kind in (*STAGES, Refine, Batch)]
    viewer.add_points([[1, 2]])
    for dock in docks:
        assert "hoose" in dock.task.message
        assert not untipped(dock)
    for dock in docks[: len(STAGES)]:
        dock.go.click()
        assert "hoose" in dock.task.message
    viewer.add_image(np.zeros((2, 3, 4, 16, 16)))
    assert docks[0].task.message == ""
    assert docks[0].image.axes.currentText() == "TTZYX (series, series, depth)"


def test_the_chain_equals_the_functions_and_overlays_a_transformed_image(
    viewer, open_dock, run, output
):
    place = {"scale": (-2, 2), "translate": (40, -7), "rotate": 30, "units": ("um", "um")}
    image = viewer.add_image(IMAGE, name="x", **place)
    viewer.add_labels(np.array([0, 300, 70000])[STROKES], **place)
    for dock in [open_dock(kind) for kind in (FeaturesDock, SmoothDock, ClassifyDock)]:
        run(dock)
    features = ts.extract_features(IMAGE)
    probabilities = ts.classify(ts.smooth(features), STROKES)
    np.testing.assert_array_equal(output("features").data, features)
    np.testing.assert_array_equal(output("class probabilities").data, probabilities)
    classes = np.array([0, 300, 70000])[likeliest(probabilities)]
    np.testing.assert_array_equal(output("classes").data, classes)
    assert agreement(likeliest(probabilities), TRUTH) > 0.9
    for layer in filter(is_output, viewer.layers):
        assert Grid.of(layer).along([-2, -1]).covers(Grid.of(image))
        assert layer.visible == (layer.name == "x classes")
    viewer.dims.set_point(0, 1)
    assert output("smoothed").name == "x smoothed: E5S5"
    assert output("class probabilities").name == "x class probabilities: Class 70000"


def test_a_rerun_follows_every_change_and_spares_the_users_pixels(
    viewer, scene, open_dock, run, output
):
    image, strokes = scene
    features, classify = open_dock(FeaturesDock), open_dock(ClassifyDock)
    mine = viewer.add_image(np.ones((3, 3)), name="x features")
    run(features), run(classify)
    image.data, image.name = IMAGE[::-1], "renamed"
    features.families.value = (laws := ts.features.Laws(window=11),)
    strokes.paint((40, 60), 3)
    strokes.undo()
    run(features), run(classify)
    assert len(viewer.layers) == 6
    expected = likeliest(ts.classify(ts.extract_features(IMAGE[::-1], laws), STROKES))
    np.testing.assert_array_equal(output("classes").data, expected)
    edited = output("classes")
    edited.paint((5, 5), 9)
    run(classify)
    assert len(viewer.layers) == 7
    assert edited.data[5, 5] == 9
    assert mine.data.shape == (3, 3)


def test_outputs_are_never_taken_for_strokes_and_few_classes_get_a_hint(
    viewer, scene, open_dock, run
):
    viewer.add_labels(TRUTH, name="truth")
    run(open_dock(FeaturesDock))
    run(dock := open_dock(ClassifyDock))
    viewer.layers.remove("strokes")
    assert dock.strokes.layer is None
    assert "Press Mark" in run(dock)
    dock.strokes.mark.click()
    assert "Nothing is painted" in run(dock)
    layer = viewer.layers["x strokes"]
    assert layer.mode == "paint"
    layer.paint((40, 20), layer.selected_label)
    assert "Only one class" in run(dock)
    layer.data[50, 100] = 2
    assert run(dock) == "Classified into 2 classes."


def test_shapes_train_as_they_lie_on_screen_and_lend_their_colours(
    viewer, smoothed, open_dock, run, output
):
    boxes = [[[5, 5], [15, 20]], [[30, 5], [40, 20]], [[5, 45], [40, 70]], [[90, 0], [95, 9]]]
    shapes = viewer.add_shapes(boxes, scale=(2, 2), features={"class": [2, 2, 2, 2]})
    dock = on(open_dock(ClassifyDock), "planes")
    shapes.mode, shapes.selected_data = "select", {2}
    dock.strokes.label.setValue(7)
    dock.strokes.mark.click()
    assert "One shape is outside the image" in run(dock)
    assert agreement(output("classes").data, np.array([0, 2, 7])[TRUTH]) > 0.9
    assert list(shapes.text.values) == ["2", "2", "7", "2"]
    np.testing.assert_allclose(output("classes").get_color(7), shapes.edge_color[2], atol=0.01)


def test_any_image_is_an_extra_feature_and_a_mask_leaves_pixels_out(
    viewer, scene, open_dock, run, output
):
    viewer.add_image(IMAGE[::-1, ::-1] % 2, name="noise")
    stain = viewer.add_image(TRUTH + np.random.default_rng(0).normal(0, 0.05, TRUTH.shape))
    kept = np.ones_like(TRUTH)
    kept[:5] = 0
    dock = on(open_dock(ClassifyDock), "noise")
    dock.image.extras.layers = [stain]
    dock.image.mask_box.layer = viewer.add_labels(kept)
    run(dock)
    np.testing.assert_array_equal(output("classes").data, TRUTH * kept)


@pytest.mark.parametrize("axes", ["CYX", "TYX", "ZYX", "YXC", "rgb"])
def test_each_reading_of_the_axes_goes_through_the_chain(axes, viewer, open_dock, run, output):
    image, strokes, truth = halves((3, 48, 64))
    if axes not in ("TYX", "ZYX"):
        strokes, truth = strokes[0], truth[0]
    last = axes in ("YXC", "rgb")
    viewer.add_image(np.moveaxis(image, 0, -1) if last else image, rgb=axes == "rgb")
    features, classify = open_dock(FeaturesDock), open_dock(ClassifyDock)
    if axes != "rgb":
        features.image.axes.setCurrentIndex(features.image.axes.findData(axes))
    run(features)
    classify.strokes.mark.click()
    layer = classify.strokes.layer
    layer.data = strokes.reshape(layer.data.shape)
    assert run(classify) == "Classified into 2 classes."
    assert agreement(output("classes").data.squeeze(), truth) > 0.85


def test_of_a_lazy_pyramid_only_the_chosen_level_and_plane_are_read(viewer, open_dock, run, output):
    stack, read = halves((5, 96, 128))[0], []

    def counted(block, block_id=None):
        read.append(block_id[0])
        return block

    levels = [da.from_array(at, (1, -1, -1)) for at in (stack, stack[:, ::2, ::2])]
    image = viewer.add_image([at.map_blocks(counted, meta=stack) for at in levels])
    viewer.dims.set_point(0, 3)
    dock = open_dock(FeaturesDock)
    dock.image.level.setCurrentText("1: 5 x 48 x 64")
    image.visible = False
    read.clear()
    assert "Only the part in view" in run(dock)
    assert set(read) == {3}
    layer = output("features")
    np.testing.assert_array_equal(layer.data[:, 0], ts.extract_features(stack[3, ::2, ::2]))
    assert layer.data_to_world((0, 0, 0, 0)) == (0, 3, 0.5, 0.5)


def test_every_member_of_every_family_runs(scene, open_dock, run):
    features, smooth, reduce, classify = map(open_dock, STAGES[:4])
    for dock, form, family in (
        (features, features.families.forms[0], ts.features.Features),
        (smooth, smooth.smoother, ts.smoothers.Smoother),
        (reduce, reduce.reducers.forms[0], ts.reducers.Reducer),
        (classify, classify.classifier, ts.classifiers.Classifier),
    ):
        for kind in family.members():
            form.kinds.setCurrentIndex(form.kinds.findData(kind))
            assert run(dock).startswith(("Made", "Classified")), kind


def test_selection_names_the_features_that_it_keeps(viewer, scene, open_dock, run, output):
    run(open_dock(FeaturesDock))
    dock = open_dock(ReduceDock)
    dock.reducers.value = (stepwise := ts.reducers.Stepwise(most=2),)
    run(dock)
    features, reduced = output("features"), output("reduced")
    np.testing.assert_array_equal(reduced.data, ts.reduce(features.data, STROKES, stepwise))
    kept = [mark_of(features)["planes"].index(name) for name in mark_of(reduced)["planes"]]
    np.testing.assert_allclose(reduced.data, features.data[kept], 1e-6)


def test_every_clusterer_gives_its_labels_and_forgy_its_curve(
    viewer, smoothed, open_dock, run, output
):
    dock = on(open_dock(ClusterDock), "planes")
    run(dock)
    counts, betas = dock.curve.listDataItems()[0].getData()
    assert dict(zip(counts, betas, strict=True)) == ts.class_count_curve(smoothed)
    np.testing.assert_array_equal(output("clusters").data, ts.cluster(smoothed))
    dock.count.setValue(2)
    for member in ts.clusterers.Clusterer.members().values():
        dock.clusterer.value = member()
        assert run(dock) == "Found 2 classes."
        np.testing.assert_array_equal(output("clusters").data, ts.cluster(smoothed, 2, member()))
        same = agreement(output("clusters" if member.final else "classes").data, TRUTH)
        assert max(same, 1 - same) > 0.85
    viewer.add_image(np.ones((20, 20)), name="flat")
    dock.clusterer.value = ts.clusterers.Forgy()
    assert run(on(dock, "flat")) == "Only 1 of the 2 classes could be told apart."


def test_the_statistics_are_of_the_marked_pixels(viewer, smoothed, open_dock, run, tmp_path):
    viewer.add_labels(STROKES, metadata={"class_names": {1: "=A1", 2: "<b>x"}})
    run(dock := on(open_dock(StatisticsDock), "planes"))

    def numbers(matrix):
        return np.array([cells[1:] for cells in matrix.rows])

    second = smoothed[:, STROKES == 2]
    np.testing.assert_allclose(numbers(dock.moments)[:, 1], second.mean(axis=1), 1e-4)
    dock.moment.setCurrentText("covariances of <b>x")
    np.testing.assert_allclose(numbers(dock.moments), np.cov(second), 1e-4)
    dock.up.setCurrentIndex(3)
    x, y = dock.scatter.listDataItems()[1].getData()
    assert set(zip(x, y, strict=True)) <= set(zip(second[0], second[3], strict=True))
    dock.solver.setCurrentText("Peleg")
    dock.neighbour.setCurrentText("right")
    expected = ts.compatibilities(ts.classify(smoothed, STROKES))[4]
    np.testing.assert_allclose(numbers(dock.coefficients), expected, 1e-3)
    assert "&lt;b&gt;x" in dock.key.text()
    dock.coefficients.save(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8-sig").startswith(",'=A1,<b>x\n'=A1,")


@pytest.mark.parametrize("event", ["layer deleted", "dock closed", "cancelled"])
def test_nothing_breaks_mid_run(event, viewer, scene, open_dock, settle, qtbot, monkeypatch):
    go_on, extract = threading.Event(), stages.extract

    def held(*arguments):
        go_on.wait()
        return (yield from extract(*arguments))

    monkeypatch.setattr(stages, "extract", held)
    dock = open_dock(FeaturesDock)
    dock.go.click()
    assert dock.task.busy
    if event == "layer deleted":
        viewer.layers.clear()
    elif event == "dock closed":
        viewer.window.remove_dock_widget("all")
    else:
        dock.task.cancel()
    go_on.set()
    settle(dock.task)
    qtbot.waitUntil(lambda: not QThreadPool.globalInstance().activeThreadCount())
    assert sum(map(is_output, viewer.layers)) == (event == "layer deleted")


def test_a_new_member_needs_no_change_to_the_docks(scene, open_dock, run, output, request):
    class Doubled(ts.features.Intensity, frozen=True):
        kind: Literal["doubled"] = "doubled"
        factor: int = 2

        def compute(self, image):
            return image.holding(self.factor * image.data)

    # An abstract class is no member, so later tests do not meet it.
    request.addfinalizer(lambda: setattr(Doubled, "__abstractmethods__", {"compute"}))
    dock = open_dock(FeaturesDock)
    form = dock.families.forms[0]
    form.kinds.setCurrentText("Doubled")
    form.form.editors["factor"].widget.value = 3
    dock.normalise.setChecked(False)
    run(dock)
    np.testing.assert_array_equal(output("features").data[0], 3.0 * IMAGE)
