"""Images past one tile are trained on, surveyed and clustered through a sample."""

import numpy as np
import pytest

import napari_texseg as ts
from tests.scenes import agreement, halves


@pytest.fixture(scope="module")
def large():
    image, _, truth = (np.tile(part, (5, 3)) for part in halves((450, 700)))
    strokes = np.zeros_like(truth)
    strokes[500:530, 100:300], strokes[1500:1530, 1100:1300] = 1, 2
    return image, strokes, truth


def test_from_strokes(large):
    image, strokes, truth = large
    assert agreement(ts.segment(image, strokes), truth) > 0.98


def test_without_strokes(large):
    image, _, truth = large
    assert abs(agreement(ts.segment(image, n_classes=2), truth) - 0.5) > 0.47


def test_a_specimen_that_the_sample_misses():
    specimen, painted, truth = halves((128, 160))
    image = np.random.default_rng(0).normal(128, 0.01, (2200, 2200)).astype(np.float32)
    strokes = np.zeros(image.shape, np.uint8)
    image[-128:, -160:], strokes[-128:, -160:] = specimen, painted
    assert agreement(ts.fit(image, strokes).predict(specimen), truth) > 0.9
