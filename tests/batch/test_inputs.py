import pytest

from napari_texseg.batch.inputs import find_images, paired


def made(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).touch()
    return folder


def names(pairs):
    return {image.name: partner.name for image, partner in pairs.items()}


def test_a_folder_gives_its_images_in_natural_order_without_strays(tmp_path):
    strays = "Thumbs.db", "._2.png", "notes.txt", "2.labels.tif", "2.Strokes.png", "2.overlay.png"
    made(tmp_path, "10.PNG", "2.png", "b.ome.TIFF", "A.jpeg", *strays)
    made(tmp_path / "c.ome.zarr", "zarr.json")
    made(tmp_path / "more", "d.png")
    found = [path.name for path in find_images([tmp_path, tmp_path / "2.png"])]
    assert found == ["2.png", "10.PNG", "A.jpeg", "b.ome.TIFF", "c.ome.zarr"]


@pytest.mark.parametrize("name", ["a.tif", "A_labels.png", "a-mask.tif", "a.png.texstrokes"])
def test_labels_are_found_by_name(tmp_path, name):
    images = find_images([made(tmp_path / "images", "a.png", "ab.png")])
    assert names(paired(images, [made(tmp_path / "labels", name, "c.tif")])) == {"a.png": name}


def test_labels_may_lie_among_the_images(tmp_path):
    made(tmp_path, "a.png", "a_labels.png", "b.image.png", "b.strokes.png", "b.truth.png")
    images = find_images([tmp_path])
    strokes = {"a.png": "a_labels.png", "b.image.png": "b.strokes.png"}
    assert names(paired(images, [tmp_path])) == strokes
    assert names(paired(images, [tmp_path], "truth"))["b.image.png"] == "b.truth.png"


@pytest.mark.parametrize(
    ("images", "labels", "words"),
    [
        (["a.png"], ["a.tif", "a_mask.png"], "Both"),
        (["a.png", "a.jpg"], ["a.tif"], "2 images"),
        (["a.png"], ["b.tif"], "No file"),
    ],
)
def test_a_doubtful_pairing_is_refused(tmp_path, images, labels, words):
    images = find_images([made(tmp_path / "images", *images)])
    with pytest.raises(ValueError, match=words):
        paired(images, [made(tmp_path / "labels", *labels)])


def test_files_are_paired_in_order(tmp_path):
    a, b, x, y = (tmp_path / name for name in "abxy")
    assert paired([a, b], [y, x]) == {a: y, b: x}
    with pytest.raises(ValueError, match=r"2 image\(s\) and 1 label"):
        paired([a, b], [x])
