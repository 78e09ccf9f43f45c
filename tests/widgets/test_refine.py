import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.io.layer_grid import Grid
from napari_texseg.viewer import refinement
from napari_texseg.widgets.refine import Refine
from napari_texseg.widgets.segment.dock import Segment
from napari_texseg.widgets.stages import ClassifyDock, ClusterDock, FeaturesDock
from tests.scenes import halves

IMAGE, STROKES, TRUTH = halves(ids=(7, 300))


@pytest.fixture
def dock(viewer, open_dock):
    viewer.add_image(IMAGE, name="x")
    viewer.add_labels(TRUTH, name="truth")
    viewer.add_labels(STROKES.copy(), name="strokes")
    return open_dock(Refine)


@pytest.fixture
def press(dock, settle):
    def pressed(*buttons):
        for button in buttons:
            button.click()
        return settle(dock.task)

    return pressed


def plotted(dock, name):
    return list(dock.curves.plots[name].listDataItems()[0].getData()[1])


def test_each_method_runs_to_what_segment_gives(dock, press, output):
    for name in ts.METHODS:
        dock.way.setCurrentText(f"an image ({name} method)")
        assert "has ended" in press(dock.run_button)
        expected = ts.segment(IMAGE, STROKES, method=name)
        np.testing.assert_array_equal(output("refined").data, expected)
        assert plotted(dock, "error")[-1] == pytest.approx(100 * np.mean(expected != TRUTH))
        assert dock.curves.plots["energy"].isHidden() == (name in ("hsiao", "laws"))
        assert dock.curves.plots["scaled"].isHidden() == (name != "schwartz")


def test_step_slider_and_reset(viewer, dock, press, settle, output):
    dock.way.setCurrentText("an image (schwartz method)")
    steps = ts.steps(IMAGE, STROKES, method="schwartz", iterations=3)
    labels, probabilities, energies = zip(
        *((step.labels, step.probabilities, step.energy) for step in steps), strict=True
    )
    press(dock.probabilities, dock.misclassified, dock.step_button)
    press(dock.step_button, dock.step_button)
    assert dock.position.text() == "Iteration 3"
    assert plotted(dock, "energy") == pytest.approx(energies)
    assert plotted(dock, "changed") == [np.sum(labels[n] != labels[n + 1]) for n in range(3)]
    for iteration in (1, 3, 0, 2):
        dock.slider.setValue(iteration)
        settle(dock.task)
        np.testing.assert_array_equal(output("refined").data, labels[iteration])
        np.testing.assert_array_equal(output("misclassified").data, labels[iteration] != TRUTH)
        np.testing.assert_array_equal(
            output("refined probabilities").data, probabilities[iteration]
        )
    assert dock.image.layer.name == "x"
    press(dock.probabilities, dock.misclassified, dock.reset_button)
    assert (dock.slider.maximum(), len(viewer.layers)) == (0, 4)
    np.testing.assert_array_equal(output("refined").data, labels[0])


def test_a_run_can_be_paused_and_stepped_on(dock, press, qtbot, output, monkeypatch):
    monkeypatch.setattr(refinement, "_FRAME_SECONDS", 0.01)
    method = ts.METHODS["hsiao"].but(solver=ts.solvers.RHZ(iterations=10_000))
    dock.way.setCurrentText("an image (hsiao method)")
    dock.solver.value = method.solver
    dock.run()
    qtbot.waitUntil(lambda: dock.slider.value() > 0, timeout=240_000)
    press(dock.pause_button)
    paused = dock.slider.value()
    assert paused == dock.stepper.iteration < 10_000
    press(dock.step_button)
    expected = ts.segment(IMAGE, STROKES, method=method, iterations=paused + 1)
    np.testing.assert_array_equal(output("refined").data, expected)


@pytest.mark.parametrize("event", ["layers deleted", "dock closed"])
def test_a_run_ends_with_its_layer_or_its_dock(event, viewer, dock, qtbot, settle):
    dock.solver.value = ts.solvers.RHZ(iterations=10_000)
    dock.run()
    qtbot.waitUntil(lambda: dock.slider.value() > 0, timeout=240_000)
    if event == "dock closed":
        viewer.window.remove_dock_widget("all")
    else:
        viewer.layers.clear()
    before = len(viewer.layers)
    settle(dock.task)
    assert (dock.stepper, len(viewer.layers)) == (None, before)


def test_any_change_of_input_starts_afresh(viewer, dock, press, output):
    image, strokes = viewer.layers["x"], viewer.layers["strokes"]
    dock.way.setCurrentText("an image (hsiao method)")
    for change in (
        lambda: strokes.paint((40, 60), 2),
        strokes.undo,
        lambda: setattr(image, "data", IMAGE[::-1].copy()),
        lambda: image.data[:20].fill(0),
    ):
        press(dock.run_button)
        change()
        press(dock.step_button)
        expected = ts.segment(image.data, strokes.data, method="hsiao", iterations=1)
        np.testing.assert_array_equal(output("refined").data, expected)
    viewer.layers.remove("x")
    assert "Open an image" in press(dock.step_button)


def test_every_solver_takes_classifys_probabilities_with_their_ids(
    dock, open_dock, press, settle, output
):
    for stage in map(open_dock, (FeaturesDock, ClassifyDock)):
        stage.run()
        settle(stage.task)
    assert dock.way.currentText() == "probabilities"
    for member in ts.solvers.Solver.members().values():
        dock.solver.value = solver = member(iterations=3)
        press(dock.run_button)
        *_, last = ts.refine(output("class probabilities").data, solver, classes=(7, 300))
        np.testing.assert_array_equal(output("refined").data, last.labels)
    dock.image.box.layer = output("features")
    assert dock.way.currentText() == "features"
    dock.solver.value = ts.solvers.ICM(iterations=20)
    press(dock.run_button)
    method = ts.METHODS["schwartz"].but(features=[ts.features.Intensity()])
    expected = ts.segment(
        output("features").data, STROKES, method=method, iterations=20, channel_axis=0
    )
    np.testing.assert_array_equal(output("refined").data, expected)


def test_segments_probabilities_keep_their_ids_and_colours(dock, open_dock, press, qtbot, output):
    session = open_dock(Segment).session
    session.choose(probabilities=True)
    qtbot.waitUntil(
        lambda: session.settled and output("probabilities") is not None, timeout=240_000
    )
    press(dock.run_button)
    assert dock.image.layer == output("probabilities")
    assert plotted(dock, "error")[-1] < 5
    assert (output("refined").get_color(300) == output("segmentation").get_color(300)).all()


def test_clusters_are_paired_with_the_truth(viewer, dock, open_dock, press, settle, output):
    dock.strokes.box.layer = None
    dock.count.setValue(2)
    dock.way.setCurrentText("an image (hsiao method)")
    press(dock.run_button)
    assert plotted(dock, "error")[-1] < 10
    features, cluster = map(open_dock, (FeaturesDock, ClusterDock))
    features.families.value = (ts.features.Laws(window=15),)
    cluster.clusterer.value = ts.clusterers.Coarse()
    cluster.count.setValue(2)
    for stage in (features, cluster):
        stage.run()
        settle(stage.task)
    dock.first.layer, dock.solver.value = output("clusters"), ts.solvers.ICM(iterations=5)
    press(dock.run_button)
    assert plotted(dock, "error")[-1] < 10


def test_a_users_own_probabilities(viewer, dock, press, output):
    planes = np.random.default_rng(0).dirichlet((1, 1, 1), (20, 30)).transpose(2, 0, 1)
    layer = viewer.add_image(planes, scale=(1, 2, 3), translate=(0, 5, 5))
    dock.truth.layer = None
    dock.way.setCurrentText("probabilities")
    press(dock.run_button)
    *_, last = ts.refine(planes, spacing=(2, 3))
    np.testing.assert_array_equal(output("refined").data, last.labels)
    assert Grid.of(output("refined")).covers(Grid.of(layer).along([1, 2]))
    assert dock.curves.plots["error"].isHidden()
    layer.data = planes - 1
    assert "none of them negative" in press(dock.run_button)


def test_in_a_series_the_plane_in_view_is_refined(viewer, open_dock, settle, output):
    image, strokes, _ = halves((3, 64, 96))
    strokes[1:] = 0
    viewer.add_image(image, axis_labels=("t", "y", "x"))
    viewer.add_labels(strokes)
    viewer.dims.set_point(0, 2)
    (dock := open_dock(Refine)).run()
    assert "Only the part in view" in settle(dock.task)
    np.testing.assert_array_equal(
        output("refined").data, ts.segment(image, strokes, spatial_dims=2)[2:]
    )
    assert output("refined").translate[0] == 2
