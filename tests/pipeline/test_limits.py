"""Input past a limit is refused before the image is read."""

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.tiling import Tiling
from napari_texseg.stages.block import Spacing

MANY = np.arange(32 * 32).reshape(32, 32)


class Unreadable:
    def __init__(self, *shape):
        self.shape, self.ndim, self.dtype = shape, len(shape), np.dtype(np.uint8)

    def __getitem__(self, index):
        raise AssertionError("The image was read.")


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (Unreadable(32, 32), {"labels": MANY % 257}, "256 classes, and the limit is 255"),
        (Unreadable(32, 32), {"labels": MANY % 3 * 2**31}, "4294967295"),
        (Unreadable(32, 32), {"n_classes": 256}, "2 to 255"),
        (Unreadable(257, 32, 32), {"channel_axis": 0}, "257 channels, and the limit is 256"),
    ],
)
def test_past_a_limit(image, options, words):
    with pytest.raises(ValueError, match=words):
        ts.segment(image, **options)


def test_many_classes_or_channels_make_tiles_smaller():
    def pixels(channels, classes):
        source = Source.of(Unreadable(channels, 9000, 9000), channel_axis=0)
        return np.prod(Tiling(source, ts.METHODS["default"], Spacing.of((1, 1)), classes).shape())

    assert pixels(3, 2) == pixels(1, 16) > 8 * max(pixels(256, 2), pixels(1, 255))


@pytest.mark.parametrize("shape", [(512, 512, 512), (300, 700, 520), (40, 3000, 400)])
def test_no_volume_has_much_larger_windows_than_a_huge_one(shape):
    def largest(shape):
        tiling = Tiling(Source.of(Unreadable(*shape)), ts.METHODS["default"], Spacing.of((1, 1, 1)))
        return max(np.prod(tiling.place(0, core).window.shape) for core in tiling.tiles())

    assert largest(shape) <= 1.1 * largest((1500, 1500, 1500))
