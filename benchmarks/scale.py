"""Memory and time per pixel on very large images, and how well tiles agree with the whole.

    python -m benchmarks.scale [CASES] [--shrink N]

Each image is an OME-Zarr that the batch labels into another, as `texseg predict` does, in a process
of its own. Times leave out the start of that process and compilation. It needs 1.5 GB of disk.
"""

import argparse
import itertools
import math
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from dask.array.core import normalize_chunks, slices_from_chunks
from scipy import ndimage

import napari_texseg as ts
from benchmarks.cases import Case, load_cases
from napari_texseg.batch.options import Options
from napari_texseg.batch.results import Result
from napari_texseg.batch.run import run
from napari_texseg.io.images import open_output

TILES = (128, 256)
SEAM = 2  # pixels on each side of a tile's edge


def plane_scene() -> Case:
    sample = ts.samples.load("mosaic")
    return Case("samples", "mosaic", sample.image, sample.truth, sample.strokes)


def volume_scene(shape: tuple[int, int, int] = (128, 128, 128)) -> Case:
    """Blobs of three grains, painted on two slices."""
    random = np.random.default_rng(0)

    def noise(sigma: float | tuple[float, ...]) -> np.ndarray:
        values = ndimage.gaussian_filter(random.standard_normal(shape), sigma, mode="wrap")
        return values / values.std()

    truth = np.argmax([noise(16) for _ in range(3)], axis=0).astype(np.uint8)
    image = np.choose(truth, [noise(0.5), noise(1.5), noise((2, 0.5, 2))])
    truth += 1
    strokes, painted = np.zeros_like(truth), [shape[0] // 3, 2 * shape[0] // 3]
    strokes[painted] = (truth * (ndimage.morphological_gradient(truth, 9) == 0))[painted]
    return Case(
        "samples", "blobs", (128 + 30 * image).clip(0, 255).astype(np.uint8), truth, strokes
    )


def write_repeated(path: Path, image: np.ndarray, edge: int) -> Path:
    shape = (edge,) * image.ndim
    output = open_output(path, shape, image.dtype, None)
    block = np.tile(image, (4, 4)) if image.ndim == 2 else image  # fewer, larger writes
    for index in slices_from_chunks(normalize_chunks(block.shape, shape)):
        output[index] = block[tuple(slice(at.stop - at.start) for at in index)]
    output.finish({}, {})
    return path


def label(model: Path, warm_up: Path, image: Path, repeats: int) -> tuple[float, float]:
    """The median seconds to label an image, and this process's peak memory in bytes."""
    seconds = []
    for path in (warm_up, *[image] * repeats):
        with tempfile.TemporaryDirectory() as output:
            start = time.perf_counter()
            *_, result = run([path], Path(output), ts.load(model), Options(zarr=True))
            seconds.append(time.perf_counter() - start)
        if not isinstance(result, Result) or result.error:
            raise RuntimeError(result)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return statistics.median(seconds[1:]), peak * (1 if sys.platform == "darwin" else 1024)


def scale_rows(scene: Case, edge: int) -> Iterator[str]:
    dims, fresh = scene.image.ndim, multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as name:
        folder, usual = Path(name), None
        model = ts.fit(scene.image, scene.strokes).save(folder / "model.texseg")
        edges = round(edge / 100 ** (1 / dims)), edge
        paths = [write_repeated(folder / f"{n}.ome.zarr", scene.image, n) for n in edges]
        for n, path, repeats in zip(edges, paths, (5, 1), strict=True):
            with ProcessPoolExecutor(1, fresh) as process:
                seconds, peak = process.submit(label, model, paths[0], path, repeats).result()
            each = seconds / n**dims
            usual = usual or each
            size = " x ".join([str(n)] * dims)
            figures = f"{seconds:.1f} | {each * 1e9:.0f} | {each / usual:.2f} | {peak / 1e9:.2f}"
            yield f"| {size} | {figures} |"


def agreement_row(cases: list[Case], method: str) -> str:
    """The mean and the worst agreement, and the mean on the seams."""
    overall, seams = [], []
    for case in cases:
        reading = {"channel_axis": case.channel_axis, "spacing": case.spacing}
        model = ts.fit(case.image, case.strokes, method=method, **reading)
        whole = model.predict(case.image, case.strokes, tile=max(case.truth.shape), **reading)
        for tile in TILES if case.truth.ndim == 2 else TILES[:1]:
            same = model.predict(case.image, case.strokes, tile=tile, **reading) == whole
            at = np.arange(same.shape[-1])
            overall.append(100 * same.mean())
            seams.append(100 * same[..., ((at + SEAM) % tile < 2 * SEAM) & (at > SEAM)].mean())
    figures = np.mean(overall), min(overall), np.mean(seams)
    name = f"{cases[0].suite} ({len(cases)})" if len(cases) > 1 else cases[0].name
    return (
        f"| {name} | {method} | "
        + " | ".join(f"{math.floor(100 * f) / 100:.2f}" for f in figures)
        + " |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="?", type=Path, help="adds real images to the agreement")
    parser.add_argument("--shrink", type=float, default=1, help="divides the numbers of pixels")
    arguments = parser.parse_args()
    plane, volume = plane_scene(), volume_scene()

    print("| image | seconds | ns per pixel | against the small one | peak memory (GB) |")
    print("|---|---|---|---|---|")
    for scene, edge in ((plane, 32768), (volume, 512)):
        for row in scale_rows(scene, round(edge / arguments.shrink ** (1 / scene.image.ndim))):
            print(row, flush=True)

    print("\n| images | method | tiled equals whole (%) | at worst | on the seams |")
    print("|---|---|---|---|---|")
    groups = [[plane], [volume_scene((48, 96, 384))]]
    for suite in ("prague", "steel", "histology", "em") if arguments.cases else ():
        groups.append(list(itertools.islice(load_cases(arguments.cases, suite), 3)))
    for cases, method in itertools.product(groups, ("default", "hsiao")):
        print(agreement_row(cases, method), flush=True)


if __name__ == "__main__":
    main()
