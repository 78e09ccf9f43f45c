"""Make the sample images, with their truth and strokes, from pictures that scikit-image installs.

Run it from anywhere: python scripts/make_samples.py
"""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import interpolate, ndimage
from skimage import data, transform

FOLDER = Path(__file__).parent.parent / "src" / "napari_texseg" / "samples" / "data"
SIZE = 512
BRUSH_RADIUS = 4.5


def texture(picture, shrink=1):
    """The picture at a common brightness and contrast, so that only its texture tells it apart."""
    small = transform.rescale(picture.astype(float), 1 / shrink, anti_aliasing=shrink > 1)
    small -= ndimage.gaussian_filter(small, 24)
    tiled = np.pad(small, (0, SIZE - len(small)), "symmetric")
    return np.clip(128 + 38 * tiled / tiled.std(), 0, 255).round().astype(np.uint8)


def strokes(curves):
    """Brush strokes along smooth curves through (row, column) points, listed by class."""
    painted = np.zeros((SIZE, SIZE), np.uint8)
    for label, paths in enumerate(curves, start=1):
        spine = np.zeros(painted.shape, bool)
        for points in paths:
            curve = interpolate.CubicSpline(np.linspace(0, 1, len(points)), points)
            spine[*curve(np.linspace(0, 1, 1000)).round().astype(int).T] = True
        painted[ndimage.distance_transform_edt(~spine) <= BRUSH_RADIUS] = label
    return painted


def mosaic():
    """Five regions with wavy borders."""
    y, x = np.indices((SIZE, SIZE))
    y, x = y + 14 * np.sin(x / 37), x + 14 * np.sin(y / 43)
    centres = [(100, 110), (90, 400), (410, 100), (420, 410), (255, 255)]
    truth = 1 + np.argmin([np.hypot(y - row, x - column) for row, column in centres], axis=0)
    textures = [
        texture(data.grass()),
        texture(data.brick(), 2),
        texture(data.brick().T, 2),
        texture(data.gravel(), 3),
        texture(data.gravel()),
    ]
    curves = [
        [[(50, 50), (45, 110), (70, 180)], [(190, 40), (140, 70), (125, 125)]],
        [[(50, 310), (70, 380), (45, 460)], [(120, 380), (160, 420), (190, 475)]],
        [[(320, 40), (350, 80), (400, 110)], [(470, 50), (445, 130), (465, 200)]],
        [[(320, 470), (360, 430), (400, 400)], [(465, 310), (450, 390), (470, 460)]],
        [[(220, 190), (195, 250), (215, 310)], [(290, 195), (320, 255), (290, 320)]],
    ]
    return np.choose(truth - 1, textures), strokes(curves), truth


def shapes():
    """Islands of two textures in a third; some of them are left unpainted."""
    y, x = np.indices((SIZE, SIZE))
    truth = np.ones((SIZE, SIZE), int)
    for label, row, column, radius in [(2, 130, 130, 90), (2, 410, 420, 55), (3, 90, 400, 50)]:
        truth[np.hypot(y - row, x - column) < radius] = label
    truth[(np.abs(y - 370) < 85) & (np.abs(x - 150) < 100)] = 3
    truth[np.abs(y - 250) + np.abs(x - 370) < 65] = 2
    textures = [texture(data.grass()), texture(data.brick(), 2), texture(data.gravel())]
    curves = [
        [[(40, 260), (130, 285), (220, 250)], [(485, 120), (480, 230), (420, 310)]],
        [[(90, 85), (80, 130), (100, 175)], [(160, 80), (175, 130), (155, 180)]],
        [[(325, 85), (340, 150), (320, 215)], [(415, 85), (400, 150), (420, 215)]],
    ]
    return np.choose(truth - 1, textures), strokes(curves), truth


def tissue():
    """Colonic glands. It has no truth, and its strokes are model-labelled."""
    curves = [
        [
            [(130, 50), (170, 130), (190, 220)],
            [(60, 380), (150, 420), (240, 400)],
            [(360, 90), (420, 110), (480, 90)],
        ],
        [
            [(255, 120), (295, 190), (275, 290)],
            [(370, 190), (430, 215), (480, 200)],
            [(130, 490), (250, 485), (350, 440)],
        ],
        [[(290, 12), (340, 22), (385, 18)], [(410, 447), (440, 445), (470, 443)]],
    ]
    return data.immunohistochemistry(), strokes(curves)


if __name__ == "__main__":
    for make in (mosaic, shapes, tissue):
        for part, pixels in zip(("image", "strokes", "truth"), make(), strict=False):
            path = FOLDER / f"{make.__name__}-{part}.png"
            Image.fromarray(pixels.astype(np.uint8)).save(path, optimize=True)
