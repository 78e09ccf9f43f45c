"""Each stage's job, done with the fastest libraries that offer it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, special
from skimage import feature, filters
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestCentroid

from napari_texseg.stages.block import Block
from napari_texseg.stages.clusterers.forgy import ball_hall_seeds
from napari_texseg.stages.features.laws import VECTORS
from napari_texseg.stages.solvers.label_field import neighbourhood
from napari_texseg.stages.solvers.lattice import Lattice

MIRRORED = {"borderType": cv2.BORDER_REFLECT}


class Peer(NamedTuple):
    library: str
    run: Callable[..., object]  # takes the stage, the block, and the samples or the class count
    edge: int = 4096  # a slow peer is timed on a crop this wide, and scaled up by area


def on_planes(run: Callable[[Any, np.ndarray], object]) -> Callable[..., object]:
    """A peer of a planar stage."""
    return lambda stage, block, _: [run(stage, plane) for data in block.data for plane in data]


def on_channels(run: Callable[[Any, np.ndarray], object]) -> Callable[..., object]:
    """A peer that takes a plane (y, x) or a volume (z, y, x)."""
    return lambda stage, block, _: [run(stage, data.squeeze()) for data in block.data]


def blur(values, window):
    if values.ndim == 3:
        return ndimage.uniform_filter(values, window)
    return cv2.blur(values, (window, window), **MIRRORED)


def laws(stage, values):
    if values.ndim == 2:
        pairs = [[np.float32(VECTORS[name]) for name in (m[2:], m[:2])] for m in stage.masks]
        responses = (cv2.sepFilter2D(values, -1, *pair, **MIRRORED) for pair in pairs)
        return [blur(np.abs(response), stage.window) for response in responses]
    planes = []
    for name in stage.names(1, Block.spacing._replace(z=1.0)):
        response = values
        for axis in range(3):
            response = ndimage.correlate1d(response, VECTORS[name[2 * axis :][:2]], axis)
        planes.append(blur(np.abs(response), stage.window))
    return planes


def eigenfilters(stage, values):
    masks = np.float32(stage.masks).reshape(-1, *[stage.size] * values.ndim)
    if values.ndim == 3:
        return [blur(np.abs(ndimage.correlate(values, mask)), stage.window) for mask in masks]
    return [blur(np.abs(cv2.filter2D(values, -1, m, **MIRRORED)), stage.window) for m in masks]


def windows(plane, size):
    padded = np.pad(plane, (size // 2, (size - 1) // 2), "symmetric")
    return sliding_window_view(padded, (size, size))


def wavelets(stage, plane):
    smooth, planes = windows(plane, stage.window), []
    for _ in range(stage.levels):
        smooth, bands = pywt.dwt2(smooth, stage.wavelet, "periodization")
        planes += [np.square(band).mean(axis=(2, 3)) for band in bands]
    return planes


def grey(plane, limits, levels):
    return np.interp(plane, limits, (0, levels - 0.5)).astype(np.uint8)


def haralick(stage, plane):
    views = windows(grey(plane, stage.limits, stage.levels), stage.window)
    pairs = [stage.distance], np.radians(stage.angles), stage.levels
    matrices = [feature.graycomatrix(view, *pairs, symmetric=True) for r in views for view in r]
    stacked = np.concatenate(matrices, axis=2)  # one call for all windows is much the quickest
    return [feature.graycoprops(stacked, measure) for measure in stage.measures]


def waves(stage):
    angles = np.arange(stage.orientations) * np.pi / stage.orientations
    return [(f, angle, stage.bandwidth) for f in stage.frequencies for angle in angles]


def gabor_skimage(stage, plane):
    return [blur(np.hypot(*filters.gabor(plane, *wave)), stage.window) for wave in waves(stage)]


def gabor_opencv(stage, plane):
    planes = []
    for wave in waves(stage):
        mask = filters.gabor_kernel(*wave, dtype=np.complex64)
        middle = len(mask) // 2  # the mask is the product of its middle row and column
        across, down = mask[middle] / mask[middle, middle], mask[:, middle]
        a, b, c, d = (
            cv2.sepFilter2D(plane, -1, row.copy(), column.copy(), **MIRRORED)
            for row in (across.real, across.imag)
            for column in (down.real, down.imag)
        )
        planes.append(blur(cv2.magnitude(a - d, b + c), stage.window))
    return planes


def codes(stage, plane):
    image = grey(plane, (-3, 3), 256)
    return feature.local_binary_pattern(image, stage.points, stage.radius, "uniform").astype("u1")


def patterns_skimage(stage, plane):
    footprint = np.ones((stage.window, stage.window))
    return filters.rank.windowed_histogram(codes(stage, plane), footprint, n_bins=stage.points + 2)


def patterns_opencv(stage, plane):
    found = codes(stage, plane)
    return [blur(np.float32(found == code), stage.window) for code in range(stage.points + 2)]


def steadiest(values, keys, reach):
    """Of the windows centred `reach` away along every diagonal, the value of least key."""
    values, keys = (np.pad(array, reach, "symmetric") for array in (values, keys))
    sides = (slice(None, -2 * reach), slice(2 * reach, None))
    first, *others = (tuple(sides[i] for i in at) for at in np.ndindex(*[2] * values.ndim))
    chosen, least = values[first], keys[first]
    for corner in others:
        chosen = np.where(keys[corner] < least, values[corner], chosen)
        least = np.minimum(least, keys[corner])
    return chosen


def quadrant(stage, values):
    mean = blur(values, stage.window)
    return steadiest(mean, blur(values**2, stage.window) - mean**2, stage.window // 2)


def llmmse(stage, values):
    mean = blur(values, stage.window)
    residual = values - mean
    if stage.kind == "jiang-sawchuk":
        variance = blur(residual**2, stage.quadrant)
        variance = steadiest(variance, variance, stage.quadrant // 2)
    elif values.ndim == 2:
        variance = cv2.GaussianBlur(residual**2, (stage.window,) * 2, stage.sigma, **MIRRORED)
    else:
        variance = ndimage.gaussian_filter(residual**2, stage.sigma, radius=stage.window // 2)
    return mean + residual * np.maximum(1 - stage.noise_variance[0] / (variance + 1e-12), 0)


def rows(block, step=1):
    return block.data[:, ::step, ::step, ::step].reshape(len(block.data), -1).T


def estimator(make, apply):
    def run(stage, block, samples):
        return getattr(make(stage).fit(samples.values, samples.classes), apply)(rows(block))

    return run


def standardised(points):
    return np.ascontiguousarray((points - points.mean(axis=0)) / points.std(axis=0))


def forgy(stage, block, count):
    points = standardised(rows(block, stage.step))
    return KMeans(count, init=ball_hall_seeds(points.T, count), tol=0).fit(points)


def coarse(stage, block, count):
    """As in the stage, the starts are tried on a sample. The agreement of windows is left out."""
    points = standardised(rows(block, stage.step))
    few = points[:: max(len(points) // stage.sample, 1)]
    best = KMeans(count, init="random", n_init=stage.runs, tol=0, random_state=0).fit(few)
    return KMeans(count, init=best.cluster_centers_, tol=0).fit(points)


def relaxation(stage, block, _):
    """One product of matrices for each neighbour. The borders wrap round."""
    p = special.softmax(-block.data, axis=0).reshape(len(block.data), -1)
    offsets, chance = Lattice.around(block).offsets, np.outer(*[p.mean(axis=1)] * 2) * p.shape[1]
    ratios = [(p @ np.roll(p, offset, 1).T / (chance + 1e-9)).clip(1e-6) for offset in offsets]
    matrices = ratios if stage.kind == "peleg" else np.log(ratios).clip(-5, 5) / 5
    for _ in range(stage.iterations):
        supports = (r @ np.roll(p, offset, 1) for r, offset in zip(matrices, offsets, strict=True))
        if stage.kind == "peleg":
            p = p * sum(support / np.einsum("kn,kn->n", p, support) for support in supports)
        else:
            p = p * (len(offsets) + sum(supports))
        p = np.maximum(p / p.sum(axis=0), 1e-24)
    return p.argmax(axis=0)


def icm(stage, block, _):
    """All pixels at once, which is less work than taking them in turn."""
    steps, costs = neighbourhood(block.spacing, stage.order), block.data
    footprint = np.zeros(np.ptp(steps, axis=0) + 1, np.float32)
    footprint[*(steps - steps.min(axis=0)).T] = 1
    labels = costs.argmin(axis=0)
    for _ in range(stage.iterations):
        members = np.float32(labels == np.arange(len(costs)).reshape(-1, 1, 1, 1))
        if len(footprint) > 1:
            alike = ndimage.correlate(members, footprint[None])
        else:
            alike = np.array([[cv2.filter2D(plane, -1, footprint[0])] for (plane,) in members])
        labels = (costs - stage.beta * alike).argmin(axis=0)
    return labels


def multiscale(stage, values):
    return feature.multiscale_basic_features(values, sigma_min=1, sigma_max=16)


def forest(stage):
    return RandomForestClassifier(50, n_jobs=-1, max_depth=10, max_samples=0.05, random_state=0)


FILTERS = "OpenCV (3D: SciPy)"
PEERS = {
    "texture": [Peer("scikit-image's multiscale features", on_channels(multiscale), 512)],
    "laws": [Peer(FILTERS, on_channels(laws))],
    "eigenfilters": [Peer(FILTERS, on_channels(eigenfilters))],
    "wavelets": [Peer("PyWavelets", on_planes(wavelets), 128)],
    "haralick": [Peer("scikit-image", on_planes(haralick), 32)],
    "gabor": [
        Peer("OpenCV", on_planes(gabor_opencv), 2048),
        Peer("scikit-image", on_planes(gabor_skimage), 192),
    ],
    "binary patterns": [
        Peer("scikit-image and OpenCV", on_planes(patterns_opencv), 1024),
        Peer("scikit-image", on_planes(patterns_skimage), 1024),
    ],
    "box": [Peer(FILTERS, on_channels(lambda stage, values: blur(values, stage.window)))],
    "quadrant": [Peer(FILTERS, on_channels(quadrant))],
    "kuan": [Peer(FILTERS, on_channels(llmmse))],
    "jiang-sawchuk": [Peer(FILTERS, on_channels(llmmse))],
    "principal": [Peer("scikit-learn", estimator(lambda s: PCA(s.components), "transform"))],
    "canonical": [
        Peer("scikit-learn", estimator(lambda _: LinearDiscriminantAnalysis("eigen"), "transform"))
    ],
    "bayes": [
        Peer(
            "scikit-learn",
            estimator(lambda _: QuadraticDiscriminantAnalysis(tol=0), "predict"),
            2048,
        )
    ],
    "centroid": [Peer("scikit-learn", estimator(lambda _: NearestCentroid(), "predict"), 2048)],
    "forgy": [Peer("scikit-learn", forgy)],
    "coarse": [Peer("scikit-learn", coarse)],
    "blend": [Peer("scikit-learn's forest", estimator(forest, "predict"))],
    "peleg": [Peer("NumPy", relaxation, 256)],
    "rhz": [Peer("NumPy", relaxation, 256)],
    "icm": [Peer(FILTERS, icm, 128)],
}
