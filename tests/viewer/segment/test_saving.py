import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import sampled_from
from napari.components import ViewerModel
from PIL import Image

from napari_texseg.io.strokes_file import Paint, read_strokes
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.saving import open_file, save_strokes
from tests.scenes import halves


@pytest.fixture
def saved(painted, tmp_path):
    save_strokes(painted, tmp_path / "a.texstrokes")
    return tmp_path / "a.texstrokes"


@pytest.mark.usefixtures("readers")
def test_a_moved_folder_reopens_with_its_images_and_classes(viewer, start, loop, tmp_path):
    (folder := tmp_path / "my wörk").mkdir()
    for seed, name in enumerate("ab"):
        Image.fromarray(halves(seed=seed)[0]).save(folder / f"{name}.png")
    viewer.open(folder / "a.png", plugin="napari")
    viewer.add_labels(halves(ids=(1, 300))[1][::2, ::2], scale=(2, 2))
    session = start()
    viewer.open(folder / "b.png", plugin="napari")
    session.subjects.read_as(session.subject.image, pixel_size=[0.5], unit="µm")
    shapes = viewer.add_shapes([[[5, 30], [40, 32]]], shape_type="path", scale=(2, 2), edge_width=4)
    shapes.features = {"class": [5]}
    loop.settle()
    teaching.rename_class(session, 300, "=coarse")
    save_strokes(session, folder / "work.texstrokes")
    shutil.move(folder, tmp_path / "moved")

    again = start(ViewerModel())
    open_file(again, tmp_path / "moved" / "work.texstrokes")
    loop.settle()
    assert again.model.classes == (1, 5, 300)
    assert again.model == session.model
    np.testing.assert_array_equal(again.display.labels(), session.display.labels())


def test_reopening_keeps_what_was_painted_since(painted, loop, saved):
    before, earlier = painted.display.labels(), painted.subject.strokes
    earlier.paint((48, 64), 3)
    open_file(painted, saved)
    loop.settle()
    np.testing.assert_array_equal(painted.display.labels(), before)
    assert earlier in painted.viewer.layers
    assert earlier.data[48, 64] == 3


def test_a_missing_image_is_named(saved, start):
    session = start(ViewerModel())
    with pytest.raises(ValueError, match=r'"image".*Open that image first'):
        open_file(session, saved)
    assert not session.viewer.layers


@pytest.mark.usefixtures("readers")
def test_only_pictures_are_opened(saved, start, tmp_path):
    (tmp_path / "image.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    content = json.loads(saved.read_text())
    content["images"][0]["path"] = "image.py"
    saved.write_text(json.dumps(content))
    with pytest.raises(ValueError, match="Open that image first"):
        open_file(start(ViewerModel()), saved)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: '{"a": 1}', "no texseg strokes"),
        (lambda text: text.replace('"version":1', '"version":2'), "upgrade"),
        (lambda text: text.replace('"paint":{"shape":[96', '"paint":{"shape":[9'), "within"),
        (lambda text: text.replace("[96,128]", "[960000,128000]"), "pixels in all"),
    ],
)
def test_a_bad_file_is_a_sentence(saved, damage, cause):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(ValueError, match=cause):
        read_strokes(saved)


def test_a_file_of_version_1_opens_for_ever(viewer, start, loop, tmp_path):
    (path := tmp_path / "a.texstrokes").write_text(
        """{"format": "napari-texseg strokes", "version": 1, "names": {"7": "pore"},
        "colours": {"7": "#123456"}, "images": [{"name": "a", "path": null, "shape": [96, 128],
        "axes": "YX", "pixel_size": [0.5, 0.5], "unit": "nm", "level": 0, "channels": [],
        "paint": {"shape": [96, 128], "runs": [[1290, 30, 1], [1370, 25, 7]]}, "outlines": []}]}"""
    )
    viewer.add_image(halves()[0], name="a")
    session = start()
    open_file(session, path)
    loop.settle()
    assert session.painted.pixels == {1: 30, 7: 25}
    assert session.subject.strokes.data[10, 90] == 7
    model = session.model
    assert (model.names, model.colours[7], model.geometry.unit) == ({7: "pore"}, "#123456", "nm")


def test_an_editors_byte_order_mark_changes_nothing(saved):
    content = read_strokes(saved)
    saved.write_text(saved.read_text(), encoding="utf-8-sig")
    assert read_strokes(saved) == content


@given(arrays(np.uint32, (3, 4, 5), elements=sampled_from([0, 1, 70000])))
def test_runs_hold_any_paint(labels):
    paint = Paint.of(Strokes.of(labels, labels.shape), labels.shape)
    np.testing.assert_array_equal(paint.labels(), labels)
