"""How quickly the Segment dock answers a stroke in a real viewer, and what it costs in memory.

Run `python -m benchmarks.live`, under `xvfb-run -a` where there is no screen. Name some of
`latency`, `memory` and `start` to run only those.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import time

import napari
import numpy as np
import psutil
from qtpy.QtCore import QEventLoop, QTimer

from benchmarks.baseline import baseline_segment, seconds, timing_case

STROKES = 20


def wait(condition):
    """Run the event loop, as napari does, until the condition holds. Return its longest stall."""
    loop, timer, ticks = QEventLoop(), QTimer(), [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start(10)
    loop.exec()
    timer.stop()
    return max(np.diff(ticks))


def pause(duration):
    end = time.perf_counter() + duration
    wait(lambda: time.perf_counter() > end)


class Painter:
    """A viewer with the dock, on the timing mosaic repeated to `size`, zoomed in on one copy."""

    def __init__(self, size):
        self.case, self.random = timing_case(), np.random.default_rng(0)
        copies = size // 1024
        self.corner = np.full(2, copies // 2 * 1024 - 512 * (copies > 1))
        strokes = np.zeros((size, size), np.uint8)
        strokes[*(slice(at, at + 1024) for at in self.corner)] = self.case.strokes
        self.viewer = viewer = napari.Viewer()
        viewer.window.resize(1366, 768)
        viewer.add_image(np.roll(np.tile(self.case.image, (copies, copies)), self.corner, (0, 1)))
        self.strokes = viewer.add_labels(strokes)
        viewer.scene.camera.center = tuple(self.corner + 512)
        viewer.scene.camera.zoom = min(viewer.canvas.size) / 1024
        self.dock = viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")[1]
        self.session = self.dock.session
        wait(lambda: self.session.settled)

    def stroke(self, linger=0.3):
        """Paint 60 pixels' length of one true class, and return when the brush is lifted."""
        while True:
            y, x = self.random.integers(20, 940, 2)
            if np.ptp(self.case.truth[y - 6 : y + 6, x - 6 : x + 66]) == 0:
                break
        with self.strokes.block_history():
            for step in range(0, 60, 4):
                self.strokes.paint(
                    self.corner + np.array([y, x + step]), int(self.case.truth[y, x])
                )
            pause(linger)  # the stroke is on screen before the hand leaves it
            return time.perf_counter()

    def answer(self):
        """Seconds from a stroke to the first reclassification in the layer, and to the last."""
        layer, shown = self.session.display.layer("segmentation"), []

        def note():
            shown.append(time.perf_counter())

        start = self.stroke()
        layer.events.set_data.connect(note, position="last")
        wait(lambda: shown and self.session.settled)
        layer.events.set_data.disconnect(note)
        return shown[0] - start, shown[-1] - start


def latency():
    case = timing_case()
    baseline = seconds(lambda: baseline_segment(case.image, case.strokes), 3)
    print(f"The scikit-image baseline takes {1000 * baseline:.0f} ms at 1024x1024.\n")
    print(
        "| image | first result, ms | of the baseline | target | slowest, ms | final result, ms |"
    )
    print("|---|---|---|---|---|---|")
    for size, target in ((1024, 0.1), (8192, 0.2)):
        painter, times = Painter(size), []
        for _ in range(STROKES):
            pause(painter.random.uniform(0.2, 1))  # some strokes interrupt the accuracy check
            times.append(painter.answer())
        first, final = np.median(times, axis=0)
        cells = f"{1000 * first:.0f} | {first / baseline:.3f} | {target}"
        print(f"| {size}x{size} | {cells} | {1000 * max(times)[0]:.0f} | {1000 * final:.0f} |")
        painter.viewer.close()


def memory():
    painter = Painter(1024)
    print("| strokes | resident memory, MB |\n|---|---|")
    for number in range(1, 501):
        painter.stroke(linger=0)
        wait(lambda: painter.session.settled)
        if number % 100 == 0 or number == 10:
            gc.collect()
            print(f"| {number} | {psutil.Process().memory_info().rss / 1e6:.0f} |")
    painter.viewer.close()


def start():
    print("| start | first result, s | longest stall of the window, s |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as kernels:
        for name in ("cold", "warm"):
            command = [sys.executable, "-m", "benchmarks.live", "first_result"]
            output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": kernels})
            first, stall = json.loads(output)
            print(f"| {name} | {first:.1f} | {stall:.2f} |")


def first_result():
    """From opening the dock on a painted sample. The stall leaves out opening the dock itself."""
    viewer = napari.Viewer()
    viewer.open_sample("napari-texseg", "mosaic")
    pause(0.5)
    begin = time.perf_counter()
    viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")
    stall = wait(lambda: "mosaic segmentation" in viewer.layers)
    print(json.dumps([time.perf_counter() - begin, stall]))
    viewer.close()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (latency, memory, start, first_result)}
    # Memory goes first, as what a large image leaves in the heap would hide any growth.
    for name in [name for name in sys.argv[1:] if name in parts] or ["memory", "latency", "start"]:
        parts[name]()
        print()
