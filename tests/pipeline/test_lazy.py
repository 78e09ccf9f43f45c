import threading

import dask
import dask.array as da
import numpy as np
import pytest
import xarray
import zarr

import napari_texseg as ts
from napari_texseg.pipeline import job as jobs
from napari_texseg.pipeline import tiling
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.lazy import each_tile, lazy_labels
from napari_texseg.pipeline.source import Source
from tests.scenes import halves

TILE = 96


@pytest.fixture(scope="module")
def plane():
    image, strokes, _ = halves((257, 301))
    return image, strokes, ts.fit(image, strokes)


class Watched:
    """A lazy array that notes the size of each read."""

    def __init__(self, values):
        self.values, self.reads = values, []
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, values.ndim

    def __getitem__(self, index):
        self.reads.append(self.values[index].size)
        return self.values[index]


STORES = {
    "zarr": lambda image: zarr.array(image, chunks=(50, 70)),
    "one chunk": lambda image: da.from_array(image, chunks=-1),
    "ragged chunks": lambda image: da.from_array(image, chunks=((1, 200, 56), (300, 1))),
    "xarray": lambda image: xarray.DataArray(da.from_array(image, chunks=90), dims=("y", "x")),
}


@pytest.mark.parametrize("tile", [None, TILE])
@pytest.mark.parametrize("store", STORES)
def test_lazy_in_gives_the_same_labels_lazily(plane, store, tile):
    image, _, model = plane
    labels = model.predict(STORES[store](image), tile=tile)
    assert isinstance(labels, da.Array)
    expected = model.predict(image, tile=tile)
    np.testing.assert_array_equal(labels.compute(), expected, strict=True)


def test_a_memory_map_gives_the_same_labels(plane, tmp_path):
    image, _, model = plane
    np.save(tmp_path / "image.npy", image)
    job = Job(model, Source.of(np.load(tmp_path / "image.npy", mmap_mode="r")))
    np.testing.assert_array_equal(lazy_labels(job, TILE), model.predict(image, tile=TILE))


def test_planes_channels_masks_and_strokes_all_carry_over():
    image, strokes, _ = halves((140, 150))
    frames = np.stack([[image, image[::-1]], [image[:, ::-1], image.T[:140].repeat(2, 1)[:, :150]]])
    series = np.stack([frames, 255 - frames // 2], axis=1)  # t, c, position, y, x
    drawn = np.zeros(frames.shape, np.uint32)
    drawn[0, 0] = strokes * np.uint32(35000)
    mask = np.arange(150) < np.arange(140)[:, None] + 120
    options = {"channel_axis": 1, "spatial_dims": 2}
    model = ts.fit(series, drawn, **options)
    lazily = da.from_array(series, 64), da.from_array(drawn, 99)
    for predict in (model.predict, model.predict_proba):
        result = predict(*lazily, mask=da.from_array(mask, 40), tile=TILE, **options)
        expected = predict(series, drawn, mask=mask, tile=TILE, **options)
        np.testing.assert_array_equal(result.compute(), expected, strict=True)


def test_a_volume_is_segmented_lazily():
    volume, strokes, _ = halves((24, 50, 70))
    labels = ts.segment(zarr.array(volume), strokes, tile=48)
    assert labels.chunks == ((24,), (48, 2), (48, 22))
    np.testing.assert_array_equal(labels, ts.segment(volume, strokes, tile=48))


@pytest.mark.parametrize("tile", [64, 128])
@pytest.mark.parametrize("method", ["default", "hsiao"])
def test_tiles_agree_with_the_whole(plane, method, tile):
    image, strokes, _ = plane
    tiled, whole = (ts.segment(image, strokes, method=method, tile=edge) for edge in (tile, None))
    assert np.mean(tiled == whole) >= 0.995


def test_a_large_image_is_never_read_whole(monkeypatch):
    monkeypatch.setitem(tiling._LARGEST, 2, 512**2)
    image, strokes, truth = halves((1200, 1300))
    for labels in (strokes, None):
        watched = Watched(image)
        result = ts.segment(watched, labels, n_classes=2 if labels is None else None)
        corner = result[:512, :512].compute()
        assert max(watched.reads) < image.size / 2
        assert len(np.unique(truth[:512, :512])) == 1
        assert np.mean(corner == corner[256, 256]) > 0.95


def test_browsing_reads_one_tile_and_surveys_each_plane_once(plane, monkeypatch):
    image, _, model = plane
    watched = Watched(np.broadcast_to(image, (1000, *image.shape)))
    job = Job(model, Source.of(watched, spatial_dims=2))
    watched.reads.clear()
    labels = lazy_labels(job, TILE)
    assert not watched.reads

    runs, apply = [], jobs.apply
    monkeypatch.setattr(jobs, "apply", lambda *given: runs.append(given[1]) or apply(*given))
    labels[700, :TILE, :TILE].compute()
    assert len(runs) == 2
    labels[700].compute()
    assert len(runs) == 2 + labels.numblocks[1] * labels.numblocks[2]
    assert {place.plane for patch in runs for place in patch.places} == {700}


def test_many_threads_hold_few_tiles(plane):
    image, _, model = plane
    held, most, third = set(), [], threading.Event()

    def take(job, plane, core, steps):
        held.add(core)
        most.append(len(held))
        third.wait(0.02)  # long enough for others to join, were they allowed to
        held.remove(core)
        return core

    job = Job(model, Source.of(image))
    with dask.config.set(num_workers=16):
        cores = list(each_tile(job, take, TILE))
    assert cores == job.tiling.tiles(TILE)
    assert max(most) <= 2
