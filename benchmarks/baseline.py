"""The scikit-image baseline, the image that speeds are measured on, and the means of measuring."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from skimage.future import fit_segmenter, predict_segmenter
from sklearn.ensemble import RandomForestClassifier

from benchmarks.cases import Case, paint_strokes


def baseline_segment(
    image: np.ndarray, strokes: np.ndarray, channel_axis: int | None = None
) -> np.ndarray:
    """Train and predict as scikit-image's gallery example of trainable segmentation does."""
    features = multiscale_basic_features(
        image, sigma_min=1, sigma_max=16, channel_axis=channel_axis
    )
    forest = RandomForestClassifier(50, n_jobs=-1, max_depth=10, max_samples=0.05, random_state=0)
    return predict_segmenter(features, fit_segmenter(strokes, features, forest))


def timing_case(size: int = 1024) -> Case:
    """Return an 8-bit mosaic of five noise textures, with four strokes on each."""
    random = np.random.default_rng(0)
    y, x = np.indices((size, size)) - size / 2
    truth = np.where(np.hypot(y, x) < size / 4, 5, 1 + 2 * (y > 0) + (x > 0)).astype(np.uint8)
    image = np.zeros((size, size), np.uint8)
    for label, grain in enumerate(
        [(0.7, 0.7), (0.7, 2.5), (2.5, 0.7), (2.5, 2.5), (1.3, 1.3)], start=1
    ):
        texture = ndimage.gaussian_filter(random.standard_normal((size, size)), grain)
        image[truth == label] = np.clip(128 + 35 * texture / texture.std(), 0, 255)[truth == label]
    return Case("timing", f"{size}x{size}", image, truth, paint_strokes(truth, per_class=4, seed=0))


def seconds(
    run: Callable[[], object], repeats: int = 7, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Return the median duration of `run`, after one call that warms it up."""
    run()
    durations = []
    for _ in range(repeats):
        start = clock()
        run()
        durations.append(clock() - start)
    return float(np.median(durations))


def peak_megabytes(run: Callable[[], object]) -> float:
    """Return the most memory that Python and NumPy held at once for one call of `run`."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
