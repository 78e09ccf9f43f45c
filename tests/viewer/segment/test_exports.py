import csv

import numpy as np
import pytest
from scipy import ndimage

import napari_texseg as ts
from napari_texseg.io.images import read_image, read_labels
from napari_texseg.viewer.segment import exports, teaching
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.guidance import guidance
from napari_texseg.viewer.segment.measures import Scale, separate_regions
from napari_texseg.viewer.segment.script import expression, script
from tests.scenes import grain, halves


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_areas_are_of_the_latest_strokes_and_in_the_typed_unit(painted, loop, tmp_path):
    painted.choose(live=False)
    painted.subjects.read_as(painted.subject.image, pixel_size=[0.5], unit="µm")
    painted.subject.strokes.paint((48, 64), 3)
    for label, name in enumerate(["=A1", "a,b", "<b>x"], 1):
        teaching.rename_class(painted, label, name)
    exports.export_areas(painted, tmp_path / "areas.csv")
    loop.settle()
    rows = rows_of(tmp_path / "areas.csv")
    counts = np.bincount(ts.segment(painted.subject.image, painted.subject.strokes).ravel())[1:]
    assert [row["name"] for row in rows] == ["'=A1", "a,b", "<b>x"]
    assert [(float(row["area"]), row["unit"]) for row in rows] == [(n / 4, "µm²") for n in counts]
    assert [float(row["share"]) for row in rows] == pytest.approx(counts / counts.sum())


def test_an_export_never_moves_on_to_another_image(painted, loop, tmp_path):
    exports.export_areas(painted, tmp_path / "areas.csv")
    painted.subjects.choose(painted.viewer.add_image(halves(seed=3)[0]))
    loop.settle()
    assert not (tmp_path / "areas.csv").exists()
    assert "not finished" in guidance(painted)


def test_areas_are_positive_under_a_flip_and_a_turn(painted, loop):
    for layer in (painted.subject.image, painted.subject.strokes):
        layer.scale, layer.rotate = (-2, 3), 30
    loop.settle()
    assert Scale.of(painted.subject, painted.result).area == 6


def test_a_failure_to_save_is_a_sentence_and_keeps_the_result(painted, loop, tmp_path):
    exports.save_model(painted, tmp_path / "missing" / "a.texseg")
    loop.settle()
    assert "missing" in guidance(painted)
    assert painted.settled
    exports.save_model(painted, tmp_path / "a.texseg")
    loop.settle()
    assert ts.load(tmp_path / "a.texseg") == painted.model


@pytest.mark.parametrize("name", ["labels.tif", "labels.zarr"])
def test_labels_keep_their_pixel_size(painted, loop, tmp_path, name):
    painted.subjects.read_as(painted.subject.image, pixel_size=[0.5], unit="µm")
    exports.export_labels(painted, tmp_path / name)
    loop.settle()
    np.testing.assert_array_equal(read_labels(tmp_path / name), painted.display.labels())
    assert {(at.step, at.unit) for at in read_image(tmp_path / name).axes} == {(0.5, "µm")}


def test_regions_are_measured_and_small_ones_left_out():
    labels = np.zeros((2, 20, 30), np.uint8)
    labels[0, :4, :5], labels[0, 10:12, 10:12], labels[1, 5:15, 10:20] = 7, 7, 2
    steps = separate_regions(labels, Scale((2, 2), 4, "nm"), Classes({7: "pore"}), 80)
    with pytest.raises(StopIteration) as end:
        [next(steps) for _ in range(3)]
    numbered, rows = end.value.value
    np.testing.assert_array_equal(np.bincount(numbered.ravel())[1:], [20, 100])
    keys = "region", "plane", "name", "area", "y", "x", "touches_edge"
    assert [[row[key] for key in keys] for row in rows] == [
        [1, 0, "pore", 80, 3, 4, "yes"],
        [2, 1, "Class 2", 400, 19, 29, "no"],
    ]


def test_the_regions_layer_carries_its_table(painted, loop, tmp_path):
    exports.show_regions(painted, 0, tmp_path / "regions.csv")
    loop.settle()
    layer, labels = painted.viewer.layers["image regions"], painted.display.labels()
    count = sum(ndimage.label(labels == label, np.ones((3, 3)))[1] for label in (1, 2))
    assert len(rows_of(tmp_path / "regions.csv")) == layer.data.max() == count
    assert layer.features["area"].tolist() == np.bincount(layer.data.ravel())[1:].tolist()


def with_own_settings(session, folder):
    session.subject.image.name = 'it\'s\n"odd"'
    features = (ts.features.Laws(), ts.features.Intensity())
    session.choose(method=ts.METHODS["hsiao"].but(features=features))


def with_more_layers(session, folder):
    viewer = session.viewer
    mask = viewer.add_shapes([[[5, 5], [90, 120]]], name="mask")
    extra = viewer.add_image(grain((96, 128), 1))
    session.subjects.configure(session.subject.image, mask=mask, channels=(extra,))
    session.choose(unfiltered=True)


def with_a_second_image(session, folder):
    session.subjects.choose(session.viewer.add_image(halves(seed=3)[0]))
    teaching.pick_class(session, 3)
    session.subject.strokes.paint((48, 64), 3)


def with_a_model(session, folder):
    teaching.open_model(session, session.model.save(folder / "é m.texseg"))
    session.choose(learning=True)


def with_classes_found(session, folder):
    teaching.find_classes(session, 3)


def with_classes_corrected(session, folder):
    teaching.find_classes(session, 2)
    teaching.pick_class(session, 1)
    session.subject.strokes.paint((48, 64), 1)


@pytest.mark.parametrize(
    "prepare",
    [
        *(with_own_settings, with_more_layers, with_a_second_image),
        *(with_a_model, with_classes_found, with_classes_corrected),
    ],
)
def test_the_script_gives_the_docks_result(painted, loop, tmp_path, prepare):
    prepare(painted, tmp_path)
    loop.settle()
    names = {"viewer": painted.viewer}
    exec(script(painted), names)
    np.testing.assert_array_equal(names["labels"], painted.display.labels())


@pytest.mark.parametrize("method", ts.METHODS.values())
def test_settings_are_written_as_code(method):
    assert eval(expression(method), {"ts": ts}) == method
