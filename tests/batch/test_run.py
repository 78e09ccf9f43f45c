import csv
import os
import shutil
import sys

import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy import ndimage, stats

import napari_texseg as ts
from napari_texseg.batch import labelling
from napari_texseg.batch.folder import earlier_results
from napari_texseg.batch.options import Afresh, Options
from napari_texseg.batch.results import Advanced, Result, mean_shares
from napari_texseg.batch.run import run
from napari_texseg.io.colours import class_colour
from napari_texseg.io.images import read_image, read_labels
from tests.scenes import grain, halves


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def results(images, out, model, strokes=None, **options):
    events = run(images, out, model, Options(**options), strokes=strokes)
    return [event for event in events if isinstance(event, Result)]


def rows(out):
    with (out / "areas.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def visible(out):
    return sorted(path.name for path in out.iterdir() if not path.name.startswith("."))


def pixels(path):
    return read_image(path).data[...]


@pytest.mark.parametrize("zarr", [False, True])
@pytest.mark.parametrize("tile", [None, 48])
def test_outputs_are_what_python_gives(images, out, model, tile, zarr):
    (result,) = results(images[:1], out, model, tile=tile, zarr=zarr, probabilities=True)
    image = pixels(images[0])
    labels = read_labels(result.outputs["labels"])[...]
    np.testing.assert_array_equal(labels, model.predict(image, tile=tile), strict=True)
    planes = pixels(result.outputs["probabilities"])
    np.testing.assert_array_equal(planes, model.predict_proba(image, tile=tile), strict=True)


def test_the_table_has_areas_and_the_mean_with_its_interval(images, out, model):
    results(images, out, model.but(names={1: "=A1", 2: "a,b"}), spacing="0.5 um")
    counts = [np.count_nonzero(model.predict(pixels(path)) == 2) for path in images]
    shares = [count / pixels(path).size for count, path in zip(counts, images, strict=True)]
    *each, mean = (row for row in rows(out) if row["class"] == "2")
    assert [(float(row["area"]), row["unit"]) for row in each] == [(n / 4, "µm²") for n in counts]
    interval = stats.ttest_1samp(shares, 0).confidence_interval()
    found = [float(mean[column]) for column in ("share", "share_low", "share_high")]
    assert found == pytest.approx([np.mean(shares), *interval])
    assert {row["name"] for row in rows(out)} == {"'=A1", "a,b"}


@pytest.mark.parametrize("zarr", [False, True])
def test_a_series_of_volumes_with_channels_keeps_its_calibration(tmp_path, out, zarr):
    volume, strokes, _ = halves((6, 48, 64))
    channels = np.stack([volume, 255 - volume // 2], axis=1)
    series = np.stack([channels, channels[..., ::-1]])
    about = {"axes": "TZCYX", "spacing": 2, "unit": "um", "finterval": 5}
    tifffile.imwrite(tmp_path / "a.tif", series, imagej=True, resolution=(2, 2), metadata=about)
    model = ts.fit(channels, strokes, channel_axis=1, spacing=(2, 0.5, 0.5), unit="um")
    asked = {"zarr": zarr, "probabilities": True, "overlay": True}
    (result,) = results([tmp_path / "a.tif"], out, model, **asked)
    written = read_image(result.outputs["labels"])
    assert [(axis.name, axis.step, axis.unit) for axis in written.axes] == [
        ("t", 5, "s"),
        ("z", 2, "µm"),
        ("y", 0.5, "µm"),
        ("x", 0.5, "µm"),
    ]
    expected = model.predict(series, channel_axis=2)
    np.testing.assert_array_equal(written.data[...], expected)
    planes = read_image(result.outputs["probabilities"])
    found = np.moveaxis(planes.data[...], planes.channel_axis, 0)
    np.testing.assert_array_equal(found, model.predict_proba(series, channel_axis=2))
    assert (result.pixel_area, result.unit) == (0.5, "µm³")
    assert result.pixels == tuple(tuple(np.bincount(at.ravel())[1:]) for at in expected)


def test_a_large_result_is_ome_zarr_unasked(images, out, model, monkeypatch):
    monkeypatch.setattr(labelling, "_TIFF_VALUES", 96 * 120)
    results(images[:2], out, model)
    assert visible(out) == ["a.labels.ome.zarr", "areas.csv", "b.labels.tif"]


def test_the_overlay_tints_each_class(images, out, model):
    (result,) = results(images[:1], out, model, overlay=True, tile=48)
    picture = np.asarray(PIL.Image.open(result.outputs["overlay"]), float)
    for label, part in ((1, np.s_[:, :40]), (2, np.s_[:, -40:])):
        colour = list(bytes.fromhex(class_colour(label)[1:]))
        assert np.corrcoef(picture[part].mean(axis=(0, 1)), colour)[0, 1] > 0.99
        assert np.corrcoef(picture[part][..., 0].flat, pixels(images[0])[part].flat)[0, 1] > 0.99


def test_one_mask_serves_all_even_from_among_the_images(images, out, model):
    mask = np.ones((96, 128), bool)
    mask[80:] = False
    PIL.Image.fromarray(mask).save(banner := images[0].with_name("banner.png"))
    good, other = results([*images[:2], banner], out, model, mask=banner)
    np.testing.assert_array_equal(read_labels(good.outputs["labels"]) != 0, mask)
    assert sum(good.pixels[0]) == mask.sum()
    assert "mask has shape (96, 128)" in other.error


def test_an_image_without_valid_pixels_is_noted_and_not_averaged(images, tmp_path, out, model):
    tifffile.imwrite(tmp_path / "nan.tif", np.full((40, 50), np.nan, np.float32))
    found = results([tmp_path / "nan.tif", images[0]], out, model)
    assert "Every pixel" in found[0].notes[0]
    assert mean_shares(found)[1].images == 1


def test_bad_files_are_named_and_the_rest_are_done(images, tmp_path, out, model):
    images[1].write_bytes(images[1].read_bytes()[:500])
    (tmp_path / "empty").mkdir()
    given = [tmp_path / "lost.png", tmp_path / "empty", *images]
    errors = [result.error for result in results(given, out, model)]
    assert [error and error.split()[0] for error in errors] == [
        *("lost.png", "empty"),
        *(None, "b.png", None),
    ]
    assert visible(out) == ["a.labels.tif", "areas.csv", "c.labels.tif"]
    assert sum(row["note"].startswith("Failed") for row in rows(out)) == 3


def test_inputs_of_one_name_do_not_collide_now_or_later(images, tmp_path, out, model):
    twins = [tmp_path / "one/x.png", tmp_path / "two/x.png", tmp_path / "two/X.tif"]
    twins.append(tmp_path / "deep/one/x.png")
    for twin, image in zip(twins, [*images, images[1]], strict=True):
        twin.parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(image, twin)
    found = results(twins[:3], out, model) + results(twins[3:], out, model)
    assert len({result.outputs["labels"].name.lower() for result in found}) == 4
    for result in found:
        labels = read_labels(result.outputs["labels"])
        np.testing.assert_array_equal(labels, model.predict(pixels(result.path)))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, file names are always text.")
def test_a_name_in_another_encoding(images, out, model):
    image = images[0].rename(images[0].with_name(os.fsdecode(b"caf\xe9.png")))
    assert [results([image], out, model)[0].reused for _ in range(2)] == [False, True]


@pytest.mark.parametrize("zarr", [False, True])
def test_an_interrupted_batch_leaves_whole_files_and_a_rerun_finishes_it(images, out, model, zarr):
    events = run(images, out, model, Options(tile=48, zarr=zarr))
    next(event for event in events if isinstance(event, Advanced) and event.path == images[1])
    assert [name[:9] for name in visible(out)] == ["a.labels."]
    events.close()
    assert [result.path for result in earlier_results(out)] == [images[0].resolve()]
    again = results(images, out, model, tile=48, zarr=zarr)
    assert [result.reused for result in again] == [True, False, False]
    results(images, out.with_name("fresh"), model, tile=48, zarr=zarr)
    assert rows(out) == rows(out.with_name("fresh"))


def test_another_models_results_are_never_passed_off(images, out, model):
    other = ts.fit(*halves(ids=(7, 300))[:2])
    results(images, out, model, overlay=True)
    events = run(images, out, other)
    next(event for event in events if isinstance(event, Result))
    events.close()
    assert not {"areas.csv", "a.overlay.png"} & set(visible(out))
    for result in results(images, out, other):
        assert set(np.unique(read_labels(result.outputs["labels"]))) == {7, 300}


def test_a_changed_image_or_option_or_a_lost_output_is_done_again(images, out, model):
    results(images, out, model)
    shutil.copy(images[2], images[0])
    (out / "b.labels.tif").unlink()
    assert [result.reused for result in results(images, out, model)] == [False, False, True]
    assert not results(images[2:], out, model, spacing=2)[0].reused
    assert "overlay" in results(images[2:], out, model, spacing=2, overlay=True)[0].outputs


def test_files_that_are_not_ours_stay(images, out, model):
    results(images[:1], out, model)
    for name in ("a.labels.tif", "b.labels.tif"):
        (out / name).write_text("corrected by hand")
    edited, foreign, fine = results(images, out, model)
    assert ("has changed" in edited.error, "not written by" in foreign.error) == (True, True)
    assert fine.error is None
    assert {(out / f"{name}.labels.tif").read_text() for name in "ab"} == {"corrected by hand"}
    (out / "areas.csv").write_text("my notes")
    with pytest.raises(ValueError, match=r"areas\.csv has changed"):
        results(images, out, model)
    assert (out / "areas.csv").read_text() == "my notes"


def test_an_input_is_never_overwritten(images, model):
    folder = images[0].parent
    lookalike = shutil.copy(images[1], folder / "a.labels.tif")
    assert "is an input" in results([images[0], lookalike], folder, model)[0].error
    assert lookalike.read_bytes() == images[1].read_bytes()


def test_outputs_beside_the_images_are_not_labelled_in_turn(images, model):
    folder = images[0].parent
    results(images, folder, model, overlay=True)
    again = results(sorted(folder.glob("*.png")), folder, model, overlay=True)
    assert [(result.path, result.reused) for result in again] == [(at, True) for at in images]


def test_the_output_must_be_a_folder_of_its_own(images, out, model):
    (result,) = results(images[:1], out, model, zarr=True)
    for target in (images[1], result.outputs["labels"] / "inside"):
        with pytest.raises(ValueError, match="Name a folder"):
            results(images, target, model)
    first = run(images, out, model)
    next(first)
    with pytest.raises(ValueError, match="Another batch"):
        results(images, out, model)
    first.close()


def test_without_a_model_each_image_is_segmented_by_itself(images, out):
    image, strokes = pixels(images[0]), halves()[1]
    afresh = Afresh(method=ts.METHODS["default"])
    (painted,) = results(images[:1], out, afresh, strokes={images[0]: strokes})
    np.testing.assert_array_equal(
        read_labels(painted.outputs["labels"]), ts.segment(image, strokes)
    )
    found, _ = results(images[:2], out, afresh.but(n_classes=2))
    np.testing.assert_array_equal(
        read_labels(found.outputs["labels"]), ts.segment(image, n_classes=2)
    )
    assert "(mean)" not in {row["file"] for row in rows(out)}


def test_warnings_become_notes(tmp_path, out):
    tifffile.imwrite(tmp_path / "flat.tif", np.zeros((64, 64), np.uint8))
    (result,) = results([tmp_path / "flat.tif"], out, Afresh(method=ts.METHODS["default"]))
    assert result.notes == ("Only 1 class(es) could be told apart.",)


def test_strokes_from_a_soft_brush_are_refused(images, tmp_path, out):
    soft = ndimage.gaussian_filter(halves(ids=(100, 200))[1].astype(np.uint8), 1)
    PIL.Image.fromarray(soft).save(tmp_path / "soft.png")
    afresh, strokes = Afresh(method=ts.METHODS["default"]), {images[0]: tmp_path / "soft.png"}
    assert "soft brush" in results(images[:1], out, afresh, strokes)[0].error


def test_an_image_unlike_the_training_images_is_flagged_and_most_doubtful(images, out, model):
    stripes = 128 + 40 * np.sin(np.arange(128) / 1.2) + (grain((96, 128), 1) - 128.0) / 4
    PIL.Image.fromarray(stripes.astype(np.uint8)).save(images[1])
    found = results(images, out, model)
    assert [result.unlike for result in found] == [False, True, False]
    assert max(found, key=lambda result: result.doubt) is found[1]
