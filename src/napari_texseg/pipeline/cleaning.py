"""From raw pixels to the stages' one form: normalised float32, finite everywhere."""

import itertools

import numpy as np
from scipy import ndimage

from napari_texseg.pipeline.normalisation import Normalisation
from napari_texseg.pipeline.source import Pixels
from napari_texseg.stages.block import Block, Floats, Mask, Spacing, Triple
from napari_texseg.stages.threads import each

_SUSPECT = 8  # robust spreads from the median, past which a lone pixel is taken to be faulty
_LIMIT = 64
_SLAB = 2**16


def cleaned(
    pixels: Pixels, normalisation: Normalisation, spacing: Spacing, origin: Triple
) -> Block:
    values, valid = pixels
    data = np.empty((normalisation.channels, *valid.shape), np.float32)
    rows = max(_SLAB // valid[:, 0].size, 1)
    slabs = itertools.product(range(len(data)), range(0, valid.shape[1], rows))

    def normalise(slab: tuple[int, int]) -> bool:
        channel, row = slab
        index = channel, slice(None), slice(row, row + rows)
        with np.errstate(all="ignore"):  # invalid pixels are replaced below
            shifted = np.subtract(values[index], normalisation.offset[channel], dtype=np.float64)
            part = np.multiply(shifted, 1 / normalisation.scale[channel], out=data[index])
        return bool(part.min() > -_SUSPECT and part.max() < _SUSPECT)

    ordinary = all(each(normalise, slabs))
    if not valid.all():
        fill_holes(data, valid)
    if not ordinary:
        for channel in data.clip(-_LIMIT, _LIMIT, out=data):
            _quench_lone_outliers(channel)
    return Block(data, valid, spacing, origin)


def fill_holes(data: Floats, valid: Mask) -> None:
    """Mirror the valid pixels into the holes, so that a hole's edge is no new texture."""
    for z, known in enumerate(valid):
        if not known.any():
            data[:, z] = 0
        elif not known.all():
            holes = np.array(np.nonzero(~known))
            nearest = ndimage.distance_transform_edt(~known, None, False, True)[:, *holes]
            opposite = (2 * nearest - holes).clip(0, np.c_[known.shape].T - 1)
            y, x = np.where(known[*opposite], opposite, nearest)
            data[:, z, holes[0], holes[1]] = data[:, z, y, x]


def _quench_lone_outliers(channel: Floats) -> None:
    """Bring hot and dead pixels within the range of their neighbours. Bright objects stay."""
    z, y, x = np.nonzero(np.abs(channel) > _SUSPECT)
    padded = np.pad(channel, ((0, 0), (1, 1), (1, 1)), "reflect")
    moves = (move for move in itertools.product(range(3), repeat=2) if move != (1, 1))
    around = np.array([padded[z, y + dy, x + dx] for dy, dx in moves])
    channel[z, y, x] = channel[z, y, x].clip(around.min(axis=0), around.max(axis=0))
