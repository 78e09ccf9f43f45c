"""Tiles on a real cluster: worker processes that talk over loopback."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
import tifffile
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import napari_texseg as ts
from napari_texseg.batch.options import Options
from napari_texseg.batch.results import Advanced
from napari_texseg.batch.run import run
from napari_texseg.cli.main import app
from napari_texseg.io.images import read_labels, write_labels
from tests.scenes import halves

IMAGE, STROKES, _ = halves((257, 301))
TILE = 48


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def model():
    return ts.fit(IMAGE, STROKES)


@pytest.mark.parametrize("persisted", [False, True])
def test_python(client, model, persisted):
    def stored(array):
        lazy = da.from_array(array, 100) + 0
        return client.persist(lazy)[::-1][::-1] if persisted else lazy

    mask = np.tri(*IMAGE.shape, 200, np.uint8)
    # Nothing here holds on to the persisted chunks while the cluster works.
    labels = client.compute(model.predict(stored(IMAGE), STROKES, mask=stored(mask), tile=TILE))
    expected = model.predict(IMAGE, STROKES, mask=mask, tile=TILE)
    np.testing.assert_array_equal(labels.result(), expected)


def test_the_command(client, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model")
    write_labels("a.zarr", IMAGE)
    tifffile.imwrite("b.tif", IMAGE)
    line = f"predict model a.zarr b.tif -o out --tile {TILE} --scheduler {client.scheduler.address}"
    before = tasks_run(client)
    assert CliRunner().invoke(app, line).exit_code == 0
    assert tasks_run(client) - before >= 2 * 6 * 7
    for name in "ab":
        labels = read_labels(f"out/{name}.labels.tif")
        np.testing.assert_array_equal(labels, model.predict(IMAGE, tile=TILE))


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


class Fatal:
    """An image that kills the first worker to read a lower tile."""

    def __init__(self, mark):
        self.mark, self.home = mark, os.getpid()
        self.shape, self.dtype, self.ndim = IMAGE.shape, IMAGE.dtype, IMAGE.ndim

    def __getitem__(self, index):
        if os.getpid() != self.home and index[0].start > 0 and not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return IMAGE[index]


def test_a_worker_killed_in_a_tile_changes_nothing(client, model, tmp_path):
    labels = client.compute(model.predict(Fatal(tmp_path / "killed"), tile=TILE)).result()
    assert (tmp_path / "killed").exists()
    np.testing.assert_array_equal(labels, model.predict(IMAGE, tile=TILE))


def test_workers_killed_under_a_batch_change_nothing(client, model, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE)
    client.wait_for_workers(2)
    workers = list(client.run(os.getpid).values())
    for event in run([tmp_path / "a.tif"], tmp_path, model, Options(tile=TILE), client=client):
        while isinstance(event, Advanced) and workers:
            os.kill(workers.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))
    assert (workers, event.error) == ([], None)
    labels = read_labels(event.outputs["labels"])
    np.testing.assert_array_equal(labels, model.predict(IMAGE, tile=TILE))
