"""Make the pictures of the Segment dock in docs/images, by painting our mosaic in real napari.

Run `xvfb-run -a -s '-screen 0 1440x900x24' python scripts/make_segment_pictures.py`.
"""

import time
from pathlib import Path

import napari
import numpy as np
from PIL import Image
from qtpy.QtWidgets import QApplication
from scipy import ndimage

from napari_texseg import samples
from napari_texseg.viewer.segment import teaching

IMAGES = Path(__file__).parents[1] / "docs" / "images"
DABS = 4  # frames in which one stroke is painted
ANIMATION_WIDTH = 720


def wait(condition):
    while not condition():
        QApplication.processEvents()
        time.sleep(0.01)
    for _ in range(5):  # layouts settle over several turns
        QApplication.processEvents()


def screenshot(viewer):
    return Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")


def save(picture, name):
    picture.quantize(256, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)


def strokes_of(sample):
    """Each stroke's class and pixels, left to right: a stroke of each class, then the others."""
    strokes = []
    for label in sample.names:
        parts, count = ndimage.label(sample.strokes == label)
        for turn in range(count):
            pixels = np.argwhere(parts == turn + 1)
            strokes.append((turn, label, pixels[np.argsort(pixels[:, np.ptp(pixels, 0).argmax()])]))
    return [stroke[1:] for stroke in sorted(strokes, key=lambda stroke: stroke[:2])]


def animate(frames, left):
    """Without napari's own panels, in one palette, so that only what changes is stored."""
    pictures, durations = zip(*frames, strict=True)
    pictures = [each.crop((left, 24, each.width, each.height - 26)) for each in pictures]
    size = ANIMATION_WIDTH, pictures[0].height * ANIMATION_WIDTH // pictures[0].width
    pictures = [each.resize(size, Image.Resampling.LANCZOS) for each in pictures]
    palette = Image.fromarray(np.vstack(pictures[:: len(pictures) // 5])).quantize(96, method=2)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(IMAGES / "live.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def main():
    IMAGES.mkdir(exist_ok=True)
    sample, viewer = samples.load("mosaic"), napari.Viewer()
    viewer.window.resize(1300, 690)
    viewer.add_image(sample.image, name="mosaic")
    dock = viewer.window.add_plugin_dock_widget("napari-texseg", "Segment")[1]
    session = dock.session
    wait(lambda: not session.working)
    viewer.fit_to_view(margin=0.02)
    teaching.pick_class(session, 1)
    wait(lambda: not session.working)
    frames = [(screenshot(viewer), 900)]
    for number, (label, pixels) in enumerate(strokes_of(sample)):
        teaching.pick_class(session, label)
        teaching.rename_class(session, label, sample.names[label])
        layer = session.subject.strokes
        with layer.block_history():
            for part in np.array_split(pixels, DABS):
                layer.data_setitem(tuple(part.T), label)
                wait(lambda: True)
                frames.append((screenshot(viewer), 90))
        wait(lambda: not session.working and (not session.result or session.result.trust))
        frames.append((screenshot(viewer), 700 if number < len(sample.names) else 350))
        if number == 1:
            save(frames[-1][0], "two-strokes.png")
    frames[-1] = frames[-1][0], 2500
    save(frames[-1][0], "segment.png")
    animate(
        frames,
        left=dock.mapTo(dock.window(), dock.rect().topLeft()).x() - viewer.canvas.size[1] - 16,
    )
    viewer.close()


if __name__ == "__main__":
    main()
