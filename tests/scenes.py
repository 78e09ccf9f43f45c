"""Small synthetic scenes whose right answer is known."""

import numpy as np
from scipy import ndimage


def grain(shape, sigma, seed=0):
    """8-bit noise of one brightness and contrast, whatever its grain."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), sigma)
    return np.clip(128 + 30 * noise / noise.std(), 0, 255).astype(np.uint8)


def halves(shape=(96, 128), ids=(1, 2), seed=0):
    """Fine grain on the left and coarse on the right: the image, a stroke on each, the truth."""
    *_, height, width = shape
    left = np.broadcast_to(np.arange(width) < width // 2, shape)
    image = np.where(left, grain(shape, 0.5, seed), grain(shape, 2, seed + 1))
    truth = np.where(left, *ids)
    strokes = np.zeros_like(truth)
    for centre in (width // 5, width - width // 5):
        band = ..., slice(height // 8, height - height // 8), slice(centre - 5, centre + 5)
        strokes[band] = truth[band]
    return image, strokes, truth


def agreement(first, second):
    assert first.shape == second.shape
    return np.mean(np.asarray(first) == np.asarray(second))
