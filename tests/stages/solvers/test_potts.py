import itertools

import numpy as np
import pytest
from scipy import ndimage

from napari_texseg.stages.block import PLANAR, Spacing, expand
from napari_texseg.stages.cells import cell_means, coverage, margins
from napari_texseg.stages.solvers.messages import Messages, ends, links
from napari_texseg.stages.solvers.pixels import Contrasts, interpolated, sharpened
from tests.stages.contract import block
from tests.stages.plain import noise


def messages_of(costs, weight, spacing=PLANAR):
    steps, lengths = links(spacing)
    weights = np.zeros((len(steps), *costs.shape[1:]), np.float32)
    for step, length, plane in zip(steps, lengths, weights, strict=True):
        plane[ends(step)[0]] = weight * length
    return Messages(np.float32(costs), steps, weights)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "z"), [((1, 3, 3), np.inf), ((2, 2, 2), 2.0)])
def test_messages_find_the_least_energy_of_two_classes(shape, z, seed):
    messages = messages_of(noise((2, *shape), seed), 1.5, Spacing(z=z))
    for _ in range(50):
        messages.sweep()
    every = itertools.product((0, 1), repeat=np.prod(shape))
    least = min(messages.energy(np.reshape(labels, shape)) for labels in every)
    assert messages.energy(messages.beliefs.argmin(axis=0)) == pytest.approx(least, abs=1e-5)


def test_a_round_border_costs_its_length():
    disc = np.hypot(*np.indices((101, 101)) - 50)[None] < 40
    energy = messages_of(np.zeros((2, *disc.shape)), 1).energy(disc.astype(np.uint8))
    assert energy == pytest.approx(2 * np.pi * 40, rel=0.03)


@pytest.mark.parametrize("cell", [(1, 4, 4), (2, 4, 4)])
def test_interpolation_is_linear(cell):
    planes, shape = np.float32(noise((3, 3, 5, 6))), (3 * cell[0], 19, 22)
    expected = ndimage.zoom(planes, (1, *cell), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(
        interpolated(planes, cell, shape), expected[..., :19, :22], atol=1e-5
    )


def test_tones_move_a_border_to_the_pixel():
    truth = np.indices((1, 32, 64))[2] >= 29
    image = block(truth[None] + 0.05 * noise((1, *truth.shape)))
    right = np.broadcast_to(np.interp(np.arange(16), (6, 9), (0, 1)), (1, 8, 16))
    memberships = np.ascontiguousarray([1 - right, right], np.float32)
    tones = cell_means(image.data, (1, 4, 4))
    contrasts = Contrasts.of(tones, -memberships, np.ones(right.shape, bool))
    assert (sharpened(memberships, (1, 4, 4), image, None) != truth).sum() == 3 * 32
    assert (sharpened(memberships, (1, 4, 4), image, contrasts) != truth).sum() <= 32


def test_cell_means_and_coverage():
    painted = np.random.default_rng(0).integers(0, 3, (1, 8, 12), np.uint8)
    planes = np.float32([painted == 1, painted == 2])
    expected = planes.reshape(2, 1, 2, 4, 3, 4).mean(axis=(3, 5))
    np.testing.assert_allclose(cell_means(planes, (1, 4, 4)), expected)
    np.testing.assert_allclose(coverage(painted, (1, 4, 4), 2), expected)


def test_only_broad_strokes_have_margins():
    cells = np.zeros((1, 12, 20), np.uint8)
    cells[0, 5:7, 4:6], cells[0, :, 15] = 1, 2
    broad, thin = margins(coverage(expand(cells, (1, 4, 4), (1, 48, 80)), (1, 4, 4), 2))
    gaps = ndimage.distance_transform_cdt(cells != 1)
    np.testing.assert_array_equal(broad, np.where(gaps < 3, gaps + 1, 0))
    np.testing.assert_array_equal(thin, cells == 2)
