"""Time every whole method through Python, the Segment dock and the command, and the start of each.

    python -m benchmarks.interfaces
    python -m benchmarks.interfaces 256 rgb

Run it under `xvfb-run -a` where there is no screen. Each figure comes from a process of its own.
Python and the dock are timed after a first run, on a small copy. The command's time includes
its start, reading and writing. Memory is the most that the whole process held.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import tifffile

import napari_texseg as ts

TEXSEG = str(Path(sys.executable).with_name("texseg"))
CHILD = sys.executable, "-m", "benchmarks.interfaces"


def through_python(method: str, image: np.ndarray, strokes: np.ndarray) -> float:
    channel_axis = -1 if image.ndim > strokes.ndim else None
    start = time.perf_counter()
    ts.segment(image, strokes, method=method, channel_axis=channel_axis)
    return time.perf_counter() - start


def through_dock(method: str, image: np.ndarray, strokes: np.ndarray) -> float:
    """From pressing Segment until the whole result is in its layer."""
    import napari

    from benchmarks.live import pause, wait

    viewer = napari.Viewer()
    dock = viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")[1]
    dock.session.choose(method=ts.METHODS[method], live=False)
    viewer.add_image(image, rgb=image.ndim > strokes.ndim)
    viewer.add_labels(strokes)
    pause(1)
    start = time.perf_counter()
    dock.run.click()
    wait(lambda: dock.session.settled or dock.session.problem)
    taken = time.perf_counter() - start
    assert not dock.session.problem, dock.session.problem
    viewer.close()
    return taken


def child(interface: str, method: str, folder: str) -> None:
    run = through_dock if interface == "dock" else through_python
    image, strokes = (tifffile.imread(Path(folder, f"{name}.tif")) for name in ("image", "strokes"))
    thinned = tuple(slice(None, None, max(size // 256, 1)) for size in strokes.shape)
    run(method, image[thinned], strokes[thinned])
    print(run(method, image, strokes))


def opening() -> None:
    import napari

    from benchmarks.live import pause

    viewer = napari.Viewer()
    pause(0.5)
    start = time.perf_counter()
    viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")
    print(time.perf_counter() - start)


def measured(*command: object, own_clock: bool = False, **environment: str) -> str:
    """A process's seconds, by its own last word or in all, and its peak memory."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        taken = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return (
            f"{float(output.read().split()[-1]) if own_clock else taken:.2f} s, {peak / 1e6:.0f} MB"
        )


def write_input(size: str, folder: Path) -> None:
    from benchmarks.stages import SIZES, Workload

    load = Workload.of(*SIZES[size])
    image = np.uint8(np.clip(128 + 35 * np.moveaxis(load.image.data, 0, -1), 0, 255)).squeeze()
    for name, array in {"image": image, "strokes": load.painted.squeeze()}.items():
        rgb = array.shape[-1] == 3
        tifffile.imwrite(folder / f"{name}.tif", array, photometric="rgb" if rgb else "minisblack")


def methods(sizes: list[str], scratch: Path) -> None:
    print("| input | method | Python | Segment dock | command |\n|---|---|--:|--:|--:|")
    for size in sizes:
        write_input(size, scratch)
        for method in ts.METHODS:
            cells = [
                measured(*CHILD, "child", interface, method, scratch, own_clock=True)
                for interface in ("python", "dock")
            ]
            files = scratch / "image.tif", "-l", scratch / "strokes.tif"
            results = scratch / f"{size}-{method}"
            cells.append(measured(TEXSEG, "segment", *files, "-m", method, "-o", results))
            print("|", size, "|", method, "|", " | ".join(cells), "|", flush=True)


def starts(scratch: Path) -> None:
    demo, kernels = (TEXSEG, "demo", "--save", scratch / "demo.png"), str(scratch / "kernels")
    print("\n| start | time and memory |\n|---|--:|")
    for name, figures in {
        "`python -c 'import napari_texseg'`": measured(
            sys.executable, "-c", "import napari_texseg"
        ),
        "`texseg --help`": measured(TEXSEG, "--help"),
        "Opening the Segment dock": measured(*CHILD, "opening", own_clock=True),
        "`texseg demo --save`, no kernel compiled": measured(*demo, NUMBA_CACHE_DIR=kernels),
        "The same, again": measured(*demo, NUMBA_CACHE_DIR=kernels),
    }.items():
        print("|", name, "|", figures, "|")


def main(*sizes: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        methods([*sizes] or ["256", "4096", "rgb", "16-classes", "volume"], Path(scratch))
        starts(Path(scratch))


if __name__ == "__main__":
    if sys.argv[1:2] == ["child"]:
        child(*sys.argv[2:])
    elif sys.argv[1:] == ["opening"]:
        opening()
    else:
        main(*sys.argv[1:])
