"""What the transcriptions of the papers' equations share. They use float64 and no kernel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def windows(values, shape):
    """The window centred on each pixel, along new last axes. Borders are mirrored."""
    shape = tuple(np.broadcast_to(shape, values.ndim))
    widths = [(size // 2, (size - 1) // 2) for size in shape]
    return sliding_window_view(np.pad(values.astype(float), widths, "symmetric"), shape)


def flat_windows(values, shape):
    return windows(values, shape).reshape(*values.shape, -1)


def mean(values, shape):
    return flat_windows(values, shape).mean(axis=-1)


def response(values, mask):
    """Hsiao's equation 2.8."""
    return flat_windows(values, mask.shape) @ mask.ravel()


def blobs(counts=(300, 200, 250), features=5, seed=0):
    """Points (n, features) from Gaussians with their own covariances, and their ids from 1."""
    random = np.random.default_rng(seed)
    parts = [
        random.normal(size=(count, features))
        @ (np.eye(features) + 0.3 * random.normal(size=(features, features)))
        + 1.5 * random.normal(size=features)
        for count in counts
    ]
    return np.vstack(parts).astype(np.float32), np.repeat(np.arange(len(counts)) + 1, counts)


def as_planes(points, width=25):
    """Points (n, f) as feature planes (f, y, x), in reading order."""
    return points.T.reshape(points.shape[1], -1, width)


def assert_close(actual, expected, tolerance=2e-5):
    """Equal to within float32's rounding of the largest value."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())
