import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from typer.testing import CliRunner

import napari_texseg as ts
from napari_texseg.cli.main import app
from napari_texseg.io.images import read_labels
from napari_texseg.io.strokes_file import Paint, PaintedImage, write_strokes
from napari_texseg.pipeline.strokes import Strokes
from tests.scenes import agreement, halves

IMAGE, STROKES, TRUTH = halves()
OTHER = halves(seed=5)[0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    files = {"a": IMAGE, "a.strokes": STROKES, "a.truth": TRUTH, "b": OTHER, "b.truth": TRUTH}
    for name, pixels in files.items():
        PIL.Image.fromarray(pixels.astype(np.uint8)).save(f"in/{name}.png")


def texseg(line, status=0):
    result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_help_loads_nothing_heavy():
    script = """
import sys
from napari_texseg.cli.main import app
for command in ([], ["fit"], ["predict"], ["segment"], ["score"], ["settings"], ["demo"]):
    app([*command, "--help"], standalone_mode=False)
assert not {"numpy", "numba", "dask", "napari"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("method", ["default", "hsiao"])
def test_fit_predict_and_score_agree_with_python(method):
    Path("strokes").mkdir()
    Path("in/a.strokes.png").rename("strokes/a.png")
    fitted = texseg(f"fit in --labels strokes -o 'mon modèle' --name '1=<b>x' --method {method}")
    assert "b.png has no labels" in fitted.stderr
    model = ts.fit(IMAGE, STROKES, method=method).but(names={1: "<b>x"})
    assert ts.load("mon modèle") == model

    assert "<b>x: " in texseg("predict 'mon modèle' in --output out --tile 64").stdout
    expected = model.predict(OTHER, tile=64)
    np.testing.assert_array_equal(read_labels("out/b.labels.tif"), expected)
    line = f"b.labels.tif: {1 - agreement(expected, TRUTH):.2%} wrong"
    assert line in texseg("score out --truth in --output scores.csv").stdout
    assert len(Path("scores.csv").read_bytes().splitlines()) == 4


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ("--labels in/a.strokes.png", {"labels": STROKES}),
        ("-l in -m hsiao --iterations 0", {"labels": STROKES, "method": "hsiao", "iterations": 0}),
        ("--n-classes 2", {"n_classes": 2}),
        ("--n-classes 2 -m schwartz", {"n_classes": 2, "method": "schwartz"}),
    ],
)
def test_segment_agrees_with_python(given, options):
    texseg(f"segment in/a.png -o out {given}")
    np.testing.assert_array_equal(read_labels("out/a.labels.tif"), ts.segment(IMAGE, **options))


def test_segment_finds_the_number_of_classes_as_python_does():
    image = ts.samples.load("shapes").image
    PIL.Image.fromarray(image).save("c.png")
    texseg("segment c.png -o out")
    np.testing.assert_array_equal(read_labels("out/c.labels.tif"), ts.segment(image))


def test_an_image_without_strokes_is_not_clustered_among_painted_ones():
    Path("in/b.truth.png").unlink()
    assert "b.png: FAILED. It has no strokes" in texseg("segment in -l in -o out", status=1).stderr


def test_strokes_from_a_dock_bring_their_names_and_colours():
    paint = Paint.of(Strokes.of(STROKES, IMAGE.shape), IMAGE.shape)
    painted = PaintedImage(name="a", shape=IMAGE.shape, axes="YX", paint=paint)
    write_strokes(Path("a.texstrokes"), [painted], {1: "x", 2: "y", 3: "z"}, {2: "#102030"})
    texseg("fit in/a.png -l a.texstrokes --name '1 = fine' -o model")
    expected = ts.fit(IMAGE, STROKES).but(names={1: "fine", 2: "y"}, colours={2: "#102030"})
    assert ts.load("model") == expected


def test_a_model_is_trained_further():
    texseg("fit in/a.png -l in -o first")
    texseg("fit in/b.png -l in/b.truth.png --base first -o second")
    assert ts.load("second") == ts.fit(OTHER, TRUTH, base=ts.load("first"))


STORED = {
    "16 bits": IMAGE * np.uint16(257),
    "signed": IMAGE.astype(np.int16) - 128,
    "half floats": IMAGE.astype(np.float16),
    "big-endian": IMAGE.astype(">u2"),
    "tiny": IMAGE * 1e-20,
    "grey as colour": np.dstack([IMAGE] * 3),
    "opaque": np.dstack([IMAGE] * 3 + [np.full_like(IMAGE, 255)]),
    "axes of one": IMAGE[None, None],
}


@pytest.mark.parametrize("kind", STORED)
def test_storage_does_not_matter_and_ids_come_back(kind):
    ids = np.array([0, 300, 70000])
    tifffile.imwrite("x.TIF", STORED[kind])
    tifffile.imwrite("strokes.tif", ids[STROKES].astype(np.float32))
    texseg("segment x.TIF -l strokes.tif -o out")
    labels = read_labels("out/x.labels.tif").squeeze()
    assert agreement(labels, ids[ts.segment(IMAGE, STROKES)]) > 0.999


def test_a_bad_file_is_named_on_standard_error_and_the_rest_are_done():
    ts.fit(IMAGE, STROKES).save("model")
    Path("in/0 [red].png").write_text("not a picture")
    tifffile.imwrite("in/1.tif", np.dstack([IMAGE, OTHER, IMAGE]))
    tifffile.imwrite("in/2.tif", IMAGE * np.float32(1e6))
    lines = texseg("predict model in -o out", status=1).stderr.splitlines()
    causes = "0 [red].png cannot be read", "1 channel(s)", "values run from"
    assert [cause in line for cause, line in zip(causes, lines, strict=False)] == [True] * 3
    assert sorted(path.name for path in Path("out").glob("*.tif")) == [
        "a.labels.tif",
        "b.labels.tif",
    ]


def test_a_stack_is_a_volume_or_planes():
    volume, strokes, _ = halves((5, 48, 64))
    tifffile.imwrite("v.tif", volume)
    tifffile.imwrite("s.tif", strokes.astype(np.uint8))
    for dims in (2, 3):
        texseg(f"segment v.tif -l s.tif -o out --spatial-dims {dims} --spacing 3x1x1um")
        expected = ts.segment(volume, strokes, spatial_dims=dims, spacing=(3, 1, 1))
        np.testing.assert_array_equal(read_labels("out/v.labels.tif"), expected)


def test_every_stage_is_offered_and_every_listed_setting_can_be_set():
    listed = texseg("settings").stdout
    for family in (ts.features.Features, ts.smoothers.Smoother, ts.solvers.Solver):
        assert ", ".join(family.members()) in listed
    for name, method in ts.METHODS.items():
        lines = texseg(f"settings -m {name}").stdout.splitlines()[::2]
        changes = shlex.join(f"--set={line}" for line in lines)
        texseg(f"settings {changes} -o {name}.json")
        assert ts.Method.model_validate_json(Path(f"{name}.json").read_bytes()) == method


def test_settings_reach_the_model_from_a_file_or_the_line():
    Path("mine.json").write_text(json.dumps({"solver": {"kind": "icm"}}), encoding="utf-16")
    texseg("fit in/a.png -l in -o model -m mine.json --set solver.iterations=3")
    solver = ts.load("model").method.solver
    assert (solver.kind, solver.iterations) == ("icm", 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit in/a.png -l in -o in/b.png", "is not a model"),
        ("fit in/a.png -l in -o lost/model", "no folder"),
        ("fit in -o model", "one image only"),
        ("fit in/a.png -l in -o model --name Gland", "1=Gland"),
        ("fit in/a.png -l in -o model --name 9=Gland", "no class 9"),
        ("fit in/a.png -l in -o model --n-classes 3", "either labels or n_classes"),
        ("predict in/a.png in -o out", "not a texseg model"),
        ("predict lost in -o out", "lost: No such file"),
        ("segment in -o out -m best", "no method 'best'"),
        ("segment in -o out --set solver.sweeps=3", "iterations"),
        ("segment in -o out --set solver=best", "potts"),
        ("segment in -o out --set solver.iterations=-1", "greater than or equal to 0"),
        ("segment in -o out --n-classes 256", "255"),
        ("segment in -o out --spacing 1,5", "decimal"),
        ("segment in -o out --spacing 0", "spacing"),
        ("segment in -o out --spacing 1nm --unit um", "in nm"),
        ("segment in -o out --unit um", "needs a pixel size"),
        ("segment in -o out --mask lost.png", "lost.png cannot be read"),
        ("score in/a.truth.png -t in -o in/a.png", "exists already"),
    ],
)
def test_a_mistake_gets_one_sentence_and_changes_nothing(line, words):
    before = {path: path.read_bytes() for path in Path("in").iterdir()}
    (message,) = texseg(line, status=1).stderr.splitlines()
    assert words in message
    assert before == {path: path.read_bytes() for path in Path("in").iterdir()}
    assert list(Path().iterdir()) == [Path("in")]
