import json
from pathlib import Path

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.io import model_file
from tests.scenes import halves

IMAGE, STROKES, _ = halves(ids=(300, 70000))


@pytest.fixture(scope="module")
def model():
    model = ts.fit(IMAGE, STROKES, method="hsiao", spacing=0.25)
    return model.but(names={300: "=A1, <b>é"}, colours={70000: "#0a0b0c"})


@pytest.mark.parametrize("method", ts.METHODS)
def test_a_loaded_model_predicts_the_same(method, tmp_path):
    model = ts.fit(IMAGE, STROKES, method=method)
    loaded = ts.load(model.save(tmp_path / "model.texseg"))
    assert loaded.classes == (300, 70000)
    np.testing.assert_array_equal(loaded.predict_proba(IMAGE), model.predict_proba(IMAGE))


@pytest.mark.parametrize("name", ["model", "mon modèle à moi.json"])
def test_any_name_loads_back_whole(model, name, tmp_path):
    model.save(str(tmp_path / name))
    assert ts.load(tmp_path / name) == model
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_resaved_by_an_editor(model, encoding, tmp_path):
    path = model.save(tmp_path / "model")
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    assert ts.load(path) == model


def test_a_failed_save_leaves_the_earlier_file(model, tmp_path, monkeypatch):
    path = model.save(tmp_path / "model")

    def fill_the_disk(self, text, **options):
        self.write_bytes(text[:50].encode())
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.but(names={}).save(path)
    assert ts.load(path) == model
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: "\x80\x04cos\nsystem\n.", "not a texseg model"),
        (lambda text: "[" * 100_000, "not a texseg model"),
        (lambda text: '{"weights": [1]}', "not a texseg model"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2.*upgrade"),
        (lambda text: text.replace('"window":15', '"window":99999'), "damaged at method.smoother"),
        (lambda text: text.replace('"quadrant"', '"os.system"'), "damaged at method.smoother"),
        (lambda text: text.replace('"E5L5",', ""), "not of the method's features"),
        (lambda text: text.replace('"counts":[', '"counts":[NaN,'), "finite"),
        (lambda text: text.replace("[300,70000]", "[70000,300]"), "ascending"),
    ],
)
def test_a_bad_file_gets_one_sentence(model, spoil, words, tmp_path):
    path = model.save(tmp_path / "model")
    path.write_bytes(spoil(path.read_text()).encode("latin-1"))
    with pytest.raises(ValueError, match=words) as raised:
        ts.load(path)
    assert "\n" not in str(raised.value)


def test_a_file_past_the_limit_is_not_read(model, tmp_path, monkeypatch):
    path = model.save(tmp_path / "model")
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 100)
    with pytest.raises(ValueError, match="larger than"):
        ts.load(path)
