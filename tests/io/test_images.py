import pickle

import dask.array as da
import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
import zarr

from napari_texseg.io import tiff
from napari_texseg.io.image_file import Axis
from napari_texseg.io.images import read_image, read_labels, read_mask, write_labels
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.source import Source
from tests.scenes import grain

GREY = grain((40, 50), 1)
COLOUR = np.stack([GREY, GREY[::-1], GREY[:, ::-1]], axis=-1)
STACK = np.random.default_rng(0).integers(0, 4096, (2, 5, 3, 40, 50), np.uint16)
IDS = GREY // 64


def png(pixels):
    return lambda path: path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))


def tif(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def palette_png(path):
    picture = PIL.Image.fromarray(IDS)
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    picture.save(path, "PNG")


PALETTE = np.zeros((3, 256), np.uint16)
PALETTE[[0, 1, 2], [1, 2, 3]] = 65535
PAINTED = (255 * (IDS[..., None] == [1, 2, 3])).astype(np.uint8)
WITH_ALPHA = np.dstack([GREY, 255 - GREY])
FILES = {
    "grey.png": (png(GREY), GREY),
    "DEEP.PNG": (png(GREY * np.uint16(200)), GREY * np.uint16(200)),
    "deep colour.png": (png(COLOUR * np.uint16(200)), COLOUR * np.uint16(200)),
    "alpha.png": (png(WITH_ALPHA), GREY),
    "rgba.png": (png(np.dstack([COLOUR, GREY])), COLOUR),
    "palette.png": (palette_png, PAINTED),
    "misnamed.jpg": (png(GREY), GREY),
    "lzw.TIF": (tif(GREY, compression="lzw"), GREY),
    "tiled.tiff": (tif(COLOUR, tile=(16, 16), bigtiff=True), COLOUR),
    "big-endian.tif": (tif(STACK[0, 0, 0], byteorder=">"), STACK[0, 0, 0]),
    "palette.tif": (tif(IDS, colormap=PALETTE), PAINTED),
    "tinted.tif": (tif(IDS, colormap=PALETTE, imagej=True), IDS),
    "alpha.tif": (tif(WITH_ALPHA, photometric="minisblack", extrasamples=[2]), GREY),
    "print.tif": (tif(GREY, resolution=(300, 300)), GREY),
    "screen.tif": (tif(GREY, resolution=(28.35, 28.35), resolutionunit="centimeter"), GREY),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_as_what_it_is(tmp_path, name):
    write, expected = FILES[name]
    write(tmp_path / name)
    image = read_image(tmp_path / name)
    np.testing.assert_array_equal(image.data, expected, strict=True)
    assert image.rgb == (expected.ndim == 3)
    source = image.source()
    assert (source.shape, source.pixel_size) == (GREY.shape, None)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg(tmp_path, mode):
    pixels = GREY if mode == "L" else COLOUR
    PIL.Image.fromarray(pixels).convert(mode).save(tmp_path / "a.JPG", quality=100, subsampling=0)
    np.testing.assert_allclose(read_image(tmp_path / "a.JPG").data, pixels.astype(int), atol=4)


LABELS = {
    "palette": palette_png,
    "palette tiff": tif(IDS, colormap=PALETTE),
    "transparent tiff": tif(np.dstack([np.where(IDS, IDS, 9)] * 3 + [IDS]).astype(np.uint8)),
    "equal channels": png(np.dstack([IDS] * 3)),
    "transparent": png(np.dstack([np.where(IDS, IDS, 255), 255 * (IDS > 0)]).astype(np.uint8)),
}


@pytest.mark.parametrize("kind", LABELS)
def test_a_label_image_gives_its_ids(tmp_path, kind):
    LABELS[kind](tmp_path / "labels")
    np.testing.assert_array_equal(read_labels(tmp_path / "labels"), IDS)


def white_first(path):
    picture = PIL.Image.fromarray((IDS == 0).astype(np.uint8))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    picture.save(path, "PNG")


MASKS = LABELS | {
    "white first": white_first,
    "one bit": tif(IDS > 0),
    "axes of one": tif(IDS[None, None]),
    "nan": tif(np.where(IDS, 1, np.nan)),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_leaves_out_what_is_black_or_blank(tmp_path, kind):
    MASKS[kind](tmp_path / "mask")
    source = Source.of(GREY, mask=read_mask(tmp_path / "mask"))
    np.testing.assert_array_equal(source.read(0, Window.whole(source.extent)).valid[0], IDS > 0)


def test_labels_in_colour_or_jpeg_are_refused(tmp_path):
    png(PAINTED)(tmp_path / "a.png")
    PIL.Image.fromarray(IDS).save(tmp_path / "a.jpg")
    with pytest.raises(ValueError, match=r"a\.png is a colour picture"):
        read_labels(tmp_path / "a.png")
    with pytest.raises(ValueError, match="JPEG blurs"):
        read_labels(tmp_path / "a.jpg")


OME = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2000, "TimeIncrement": 3}
OME["PhysicalSizeZUnit"] = "nm"
IMAGEJ = {"axes": "TZCYX", "spacing": 2, "unit": "\\u00B5m", "finterval": 3}
GREYS = {"photometric": "minisblack"}
STACKS = {
    "imagej": tif(STACK, imagej=True, resolution=(4, 2), metadata=IMAGEJ, byteorder=">"),
    "ome": tif(STACK, ome=True, metadata={"axes": "TZCYX", **OME}, compression="lzw", **GREYS),
    "ome, depth first": tif(
        STACK.swapaxes(0, 1), ome=True, metadata={"axes": "ZTCYX", **OME}, tile=(16, 16), **GREYS
    ),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("kind", STACKS)
def test_axes_and_pixel_sizes_come_from_the_metadata(tmp_path, monkeypatch, kind, large):
    if large:
        monkeypatch.setattr(tiff, "LARGE_BYTES", 100)
    STACKS[kind](tmp_path / "a.tif")
    image = pickle.loads(pickle.dumps(read_image(tmp_path / "a.tif")))
    source = image.source()
    assert (image.letters, image.axes[0]) == ("TZCYX", Axis("t", 3, "s"))
    assert (source.lazy, source.pixel_size, source.unit) == (large, (2, 0.5, 0.25), "µm")
    assert (source.leading, source.channels, source.extent) == ((2,), 3, (5, 40, 50))
    np.testing.assert_array_equal(image.data[1:, 2:4, :, 10:33, 7:], STACK[1:, 2:4, :, 10:33, 7:])


def test_a_time_series_is_planes_and_a_plain_stack_is_a_volume(tmp_path):
    tifffile.imwrite(tmp_path / "t.tif", STACK[0, :, 0], imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite(tmp_path / "q.tif", STACK[0, :, 0])
    assert read_image(tmp_path / "t.tif").source().spatial_dims == 2
    plain = read_image(tmp_path / "q.tif")
    assert plain.source().spatial_dims == 3
    assert plain.source(spatial_dims=2).leading == (5,)
    assert plain.source(channel_axis=0).shape == (40, 50)


@pytest.mark.parametrize("large", [False, True])
def test_planes_appended_one_by_one_are_a_stack(tmp_path, monkeypatch, large):
    if large:
        monkeypatch.setattr(tiff, "LARGE_BYTES", 100)
    for plane in STACK[0, :, 0]:
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").data[1:], STACK[0, 1:, 0])


def test_a_thumbnail_is_passed_over_and_a_second_image_is_mentioned(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[::7, ::7], subfiletype=1, metadata=None)
    tifffile.imwrite(tmp_path / "a.tif", GREY, append=True, metadata=None)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").data, GREY)
    tifffile.imwrite(tmp_path / "a.tif", GREY[3:], append=True, metadata=None)
    with pytest.warns(UserWarning, match="holds 2 images"):
        read_image(tmp_path / "a.tif")


def test_a_microscope_may_calibrate_by_the_resolution_tags(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, resolution=(20000, 20000), resolutionunit=3)
    source = read_image(tmp_path / "a.tif").source()
    assert (source.pixel_size, source.unit) == ((0.5, 0.5), "µm")


def test_a_volume_without_its_depth_step_says_so(tmp_path):
    sizes = {"axes": "ZYX", "PhysicalSizeX": 1, "PhysicalSizeY": 1}
    tifffile.imwrite(tmp_path / "a.ome.tif", STACK[0, :, 0], metadata=sizes)
    with pytest.warns(UserWarning, match="lacks the pixel size"):
        assert read_image(tmp_path / "a.ome.tif").source().pixel_size is None


@pytest.mark.parametrize("version", ["0.4", "0.5", "bioformats2raw"])
def test_ome_zarr(tmp_path, version):
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=3 if version == "0.5" else 2)
    if version == "bioformats2raw":
        group.attrs["bioformats2raw.layout"] = 3
        group = group.create_group("0")
    group.create_array("s0", data=STACK.swapaxes(1, 2))
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    placed = [
        {"type": "scale", "scale": [1, 1, 20, 4, 2]},
        {"type": "translation", "translation": [0, 0, 0, 0, 50]},
    ]
    pyramid = {
        "axes": axes,
        "datasets": [{"path": "s0", "coordinateTransformations": placed}],
        "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1, 1, 2]}],
    }
    ome = {"multiscales": [pyramid]}
    group.attrs.update({"ome": ome | {"version": version}} if version == "0.5" else ome)
    image = read_image(tmp_path / "a.zarr")
    source = image.source()
    assert (source.lazy, source.channel_axis, source.pixel_size) == (True, 1, (20, 4, 4))
    assert image.axes[-1] == Axis("x", 4, "nm", 100)
    np.testing.assert_array_equal(image.data[1, 2], STACK[1, :, 2])


DAMAGED = {
    "png": png(GREY),
    "jpeg": lambda path: PIL.Image.fromarray(GREY).save(path, "JPEG"),
    "plain": tif(GREY),
    "pages": tif(STACK[0, :, 0], compression="lzw", metadata=None),
    **STACKS,
}


@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.parametrize("kind", DAMAGED)
def test_a_truncated_file_is_named_and_never_read_in_part(tmp_path, kind, kept):
    path = tmp_path / "cut.tif"
    DAMAGED[kind](path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(ValueError, match=r"^cut\.tif cannot be read: .*\.$"):
        read_image(path)


@pytest.mark.parametrize("stored", [{}, {"tile": (16, 16), "compression": "zlib"}])
def test_a_large_truncated_file_is_refused_before_any_work(tmp_path, monkeypatch, stored):
    monkeypatch.setattr(tiff, "LARGE_BYTES", 100)
    tifffile.imwrite(path := tmp_path / "a.tif", GREY, **stored)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(ValueError, match="truncated"):
        read_image(path)


AXES = (Axis("t", 3, "s"), Axis("z", 2.5, "µm"), Axis("y", 0.3, "µm"), Axis("x", 0.1, "µm", 7))


@pytest.mark.parametrize("name", ["a.tif", "a.ome.zarr"])
@pytest.mark.parametrize("top", [7, 300, 70000])
def test_written_labels_keep_their_ids_and_calibration(tmp_path, name, top):
    labels = np.array([0, 2, top])[STACK[:, :3, 0] % 3]
    write_labels(tmp_path / name, da.from_array(labels, (1, 2, 17, 23)), AXES)
    np.testing.assert_array_equal(read_labels(tmp_path / name)[...], labels)
    assert read_image(tmp_path / name).axes == AXES


def test_a_label_tiff_has_its_colours_in_an_ordinary_viewer(tmp_path):
    write_labels(tmp_path / "a.tif", IDS, colours={1: "#ff0000", 2: "#00ff00", 3: "#0000ff"})
    with PIL.Image.open(tmp_path / "a.tif") as picture:
        np.testing.assert_array_equal(picture, IDS)
        np.testing.assert_array_equal(picture.convert("RGB"), PAINTED)


def test_every_level_of_a_pyramid_is_a_subsample(tmp_path):
    labels = np.random.default_rng(0).integers(0, 3, (1001, 1203), np.uint8)
    write_labels(tmp_path / "a.zarr", da.from_array(labels, (333, 601)), AXES[2:], names={1: "=x"})
    group = zarr.open_group(tmp_path / "a.zarr", mode="r")
    datasets = group.attrs["multiscales"][0]["datasets"]
    assert len(datasets) == 4
    for level, dataset in enumerate(datasets):
        step = 2**level
        np.testing.assert_array_equal(group[dataset["path"]], labels[::step, ::step])
        assert dataset["coordinateTransformations"][0]["scale"] == [0.3 * step, 0.1 * step]
    assert group.attrs["image-label"]["properties"][0] == {"label-value": 1, "name": "=x"}
    with pytest.raises(ValueError, match="exists already"):
        write_labels(tmp_path / "a.zarr", labels)
    levels = read_image(tmp_path / "a.zarr").levels
    assert [level.shape for level in levels] == [(501, 602), (251, 301), (126, 151)]


def test_a_pyramidal_tiff_offers_its_levels(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        file.write(COLOUR, subifds=1, tile=(16, 16), compression="zlib")
        file.write(COLOUR[::2, ::2], subfiletype=1, tile=(16, 16), compression="zlib")
    (level,) = read_image(tmp_path / "a.ome.tif").levels
    np.testing.assert_array_equal(level[3:, 5:9], COLOUR[::2, ::2][3:, 5:9])
