import collections
from dataclasses import replace

import numpy as np
import pytest

from napari_texseg.stages.block import PLANAR, expand
from napari_texseg.stages.solvers import ICM, Peleg, Solver
from napari_texseg.stages.solvers.base import Problem
from napari_texseg.stages.survey import Survey
from tests.stages import contract
from tests.stages.contract import assert_planes
from tests.stages.plain import noise

solver = contract.members(Solver, Peleg(threshold=0.1), ICM(energy="deng-clausi", order=2))


def problem_of(costs, spacing=PLANAR, valid=None, cell=(1, 1, 1)):
    """The costs stand in for the features and the image, as they do in `refine`."""
    block = replace(contract.block(costs, spacing), cell=cell)
    block = block if valid is None else replace(block, valid=valid)
    shape = np.multiply(block.shape, cell)
    image = replace(
        block, data=expand(block.data, cell, shape), valid=expand(block.valid, cell, shape)
    )
    return Problem(block, replace(image, cell=(1, 1, 1)), block, np.zeros(shape, np.uint8))


def noisy_bands(shape):
    """Costs of three classes that are wrong at one pixel in six, and the true class indices."""
    truth = np.indices(shape)[2] * 3 // shape[2]
    return 4 * (truth != np.arange(3).reshape(3, 1, 1, 1)) + 2 * noise((3, *shape)), truth


def labels_of(state, problem):
    """On pixels, after a check that the state's arrays agree."""
    labels, probabilities, image = state.labels(), state.probabilities(), problem.image
    assert labels.dtype == np.uint8
    assert_planes(probabilities, (len(problem.costs.data), *labels.shape))
    labels, probabilities = (expand(a, state.cell, image.shape) for a in (labels, probabilities))
    assert labels.shape == image.shape
    own = np.take_along_axis(probabilities, labels[None], axis=0)[0]
    np.testing.assert_allclose(own[image.valid], probabilities.max(axis=0)[image.valid], atol=1e-5)
    np.testing.assert_allclose(probabilities.sum(axis=0)[image.valid], 1, atol=1e-4)
    assert probabilities.min() >= 0
    assert state.energy is None or np.isfinite(state.energy())
    return labels


def solved(solver, problem, survey=None):
    with contract.untouched(problem.costs.data, problem.painted):
        (state,) = collections.deque(solver.steps(problem, survey or Survey()), 1)
        return labels_of(state, problem)


@contract.grids
def test_it_cleans_noisy_regions(solver, shape, spacing):
    costs, truth = noisy_bands(shape)
    before = np.mean(costs.argmin(axis=0) != truth)
    assert np.mean(solved(solver, problem_of(costs, spacing)) != truth) < before / 2


def test_costs_on_cells(solver):
    costs, truth = noisy_bands((1, 40, 60))
    labels = solved(solver, problem_of(costs, cell=(1, 4, 4)))
    assert np.mean(labels != expand(truth, (1, 4, 4), labels.shape)) < 0.07


@pytest.mark.parametrize("iterations", [0, 3])
def test_the_start_and_then_one_state_for_each_iteration(solver, iterations):
    costs, _ = noisy_bands((1, 20, 30))
    problem, solver = problem_of(costs), solver.but(iterations=iterations)
    history = [labels_of(state, problem) for state in solver.steps(problem, Survey())]
    assert len(history) == 1 + iterations
    np.testing.assert_array_equal(history[0], costs.argmin(axis=0))
    np.testing.assert_array_equal(history[-1], solved(solver, problem))


@contract.tiny_shapes
def test_tiny_images(solver, shape):
    solved(solver, problem_of(noise((2, *shape)), PLANAR._replace(z=np.inf if shape[0] < 2 else 1)))


@pytest.mark.parametrize("costs", [[0], [0, 0, 0], [1e9, 0, 1e12]], ids=str)
def test_constant_costs_give_one_class(solver, costs):
    labels = solved(solver, problem_of(np.ones((1, 20, 30)) * np.reshape(costs, (-1, 1, 1, 1))))
    assert (labels == np.argmin(costs)).all()


def test_masked_costs_count_for_nothing(solver):
    costs, _ = noisy_bands((1, 40, 60))
    valid = contract.without_top((1, 40, 60))
    other = np.where(valid, costs, 30 * noise(costs.shape, 1))
    first, second = (solved(solver, problem_of(each, valid=valid)) for each in (costs, other))
    np.testing.assert_array_equal(first[valid], second[valid])
    solved(solver, problem_of(costs, valid=valid & False))


@pytest.mark.parametrize("iterations", [2, None])
def test_given_the_survey_the_halo_is_enough(solver, iterations):
    solver = solver.but(iterations=iterations or solver.iterations)
    halo = np.array(solver.halo(PLANAR, (1, 1, 1)))
    shape = 2 * halo + (1, 70, 70)
    problem, survey = problem_of(noisy_bands(shape)[0]), Survey()
    start, stop = np.array([0, 7, 5]), shape - (0, 3, 4)
    whole = solved(solver, problem, survey)[*map(slice, start + halo, stop - halo)]
    part = contract.cropped(problem.costs, start, stop)
    tile = solved(solver, Problem(part, part, part, np.zeros(part.shape, np.uint8)), survey)
    assert np.mean(tile[*map(slice, halo, part.shape - halo)] != whole) <= 0.001


def test_threads_change_nothing(solver):
    problem, solver = problem_of(noisy_bands((1, 900, 450))[0]), solver.but(iterations=3)
    contract.assert_same_on_any_threads(lambda: solved(solver, problem))


def test_settings_survive_json(solver):
    contract.assert_declared(solver, Solver)
