"""Equations 1 to 5 of Schwartz and Pedrini."""

import numpy as np
import pytest
from scipy import ndimage

import napari_texseg as ts
from napari_texseg.stages.block import PLANAR, Block, Spacing
from napari_texseg.stages.solvers import ICM
from napari_texseg.stages.solvers.base import Problem
from napari_texseg.stages.solvers.icm import energy_terms
from napari_texseg.stages.solvers.label_field import neighbourhood
from napari_texseg.stages.survey import Survey
from tests.stages.plain import noise

ENERGIES = ["data only", "plain", "deng-clausi", "scaled"]


def scene(shape, spacing=PLANAR, classes=3):
    costs = 3 * ndimage.gaussian_filter(noise((classes, *shape)), (0, 1, 2, 2), mode="wrap")
    costs = 2 * costs / costs.std() + 2 * noise(costs.shape, 1)
    return Block(costs, np.ones(shape, bool), spacing)


def others(labels, steps, classes):
    """m of equation 2, for every class and pixel."""
    shifted = [ndimage.shift(labels, -step, order=0, cval=-1) for step in steps]
    return np.array([sum((s != v) & (s >= 0) for s in shifted) for v in range(classes)])


def icm(costs, solver, start, priors):
    """Yield the labels after each cycle. Pixels that are not neighbours are updated together."""
    data, labels, classes = 2.0 * costs.data.astype(float), start.copy(), len(costs.data)
    steps = neighbourhood(costs.spacing, solver.order)
    beta = 0 if solver.energy == "data only" else solver.beta
    if solver.energy == "scaled":
        data = (data - data.min()) / np.ptp(data) * 2 * beta * len(steps)
    periods = abs(steps).max(axis=0) + 1
    for t in range(solver.iterations):
        alpha, penalty = 80 * 0.9**t + 1 / 6 if solver.energy == "deng-clausi" else 1, 0
        if solver.energy == "scaled" and t >= solver.penalty_after:
            shares = np.bincount(labels.ravel(), minlength=classes) / labels.size
            penalty = np.log(shares.clip(0.01) / np.clip(priors, 0.01, 1))[:, None, None, None]
        for colour in np.ndindex(*periods):
            energy = 2 * others(labels, steps, classes) * beta + alpha * data + penalty
            turn = tuple(map(slice, colour, [None] * 3, periods))
            labels[turn] = energy.argmin(axis=0)[turn]
        yield labels


def assert_follows_the_equations(costs, solver, coarse=None, shares=None):
    cheapest = costs.data.argmin(axis=0)
    coarse = np.zeros(costs.shape, np.uint8) if coarse is None else coarse
    start = np.where(coarse > 0, coarse.astype(int) - 1, cheapest)
    priors = shares or np.bincount(cheapest.ravel()) / cheapest.size
    states = solver.steps(Problem(costs, costs, costs, coarse, shares), Survey())
    np.testing.assert_array_equal(next(states).labels(), cheapest)
    for state, expected in zip(states, icm(costs, solver, start, priors), strict=True):
        np.testing.assert_array_equal(state.labels(), expected)
    assert (expected != cheapest).any() == (solver.energy != "data only")


@pytest.mark.parametrize(
    ("spacing", "counts"),
    [
        (PLANAR, [4, 8, 12, 20, 24]),
        (Spacing(1, 1, 1), [6, 18, 32, 56, 92]),
        (Spacing(2, 1, 1), [6, 10, 14, 30, 50]),
        (Spacing(10, 1, 1), [6, 10, 14, 22, 26]),
    ],
)
def test_neighbourhoods_are_the_nearest_pixels(spacing, counts):
    for order, count in enumerate(counts, 1):
        steps = neighbourhood(spacing, order)
        assert len(steps) == count
        assert {*map(tuple, steps)} == {*map(tuple, -steps)}


@pytest.mark.parametrize("energy", ENERGIES)
@pytest.mark.parametrize("order", range(1, 6))
def test_every_cycle(energy, order):
    cycles = 50 if energy == "deng-clausi" and order == 4 else 14
    solver = ICM(energy=energy, order=order, beta=0.8, iterations=cycles, penalty_after=4)
    assert_follows_the_equations(scene((1, 22, 27)), solver)


@pytest.mark.parametrize("energy", ENERGIES[1:])
@pytest.mark.parametrize("z", [1, 2])
def test_volumes(energy, z):
    solver = ICM(energy=energy, order=3, beta=0.5, iterations=4, penalty_after=2)
    assert_follows_the_equations(scene((5, 9, 11), Spacing(z, 1, 1)), solver)


def test_it_sets_out_from_the_coarse_labels_and_their_shares():
    coarse = np.zeros((1, 22, 27), np.uint8)
    coarse[:, :8, :9], coarse[:, 12:, 15:] = 3, 1
    solver = ICM(order=2, beta=0.3, iterations=30)
    assert_follows_the_equations(scene(coarse.shape), solver, coarse, (0.9, 0.0, 0.1))


def test_the_plain_energy_is_equation_1_and_falls():
    costs, solver = scene((1, 22, 27)), ICM(energy="plain", iterations=6)
    problem, energies = Problem(costs, costs, costs, np.zeros(costs.shape, np.uint8)), []
    for state in solver.steps(problem, Survey()):
        labels = state.labels().astype(int)
        # Each pair of neighbours is counted once, and the data term starts from its least value.
        terms = 2 * (costs.data - costs.data.min()) + others(labels, neighbourhood(PLANAR, 4), 3)
        energies.append(state.energy())
        assert energies[-1] == pytest.approx(np.take_along_axis(terms, labels[None], 0).sum(), 1e-5)
    assert (np.diff(energies) <= 0).all()


def test_scaling_gives_both_terms_one_range():
    costs = scene((1, 22, 27))
    terms = energy_terms(costs, ICM(beta=1.5))
    m = others(costs.data.argmin(axis=0), neighbourhood(PLANAR, 4), 3)
    np.testing.assert_allclose(terms.data, 2 * costs.data.reshape(3, -1))
    np.testing.assert_allclose(terms.neighbour, 2 * 1.5 * m.reshape(3, -1))
    assert (terms.scaled.min(), terms.scaled.max()) == pytest.approx((0, 2 * 1.5 * 20))


def test_any_probabilities_and_starting_labels_will_do():
    undecided = np.stack([np.full((12, 12), 0.51), np.full((12, 12), 0.49)])
    start = np.full((12, 12), 9)
    start[0, 0] = 0
    for labels, expected in ((None, 4), (start, 9)):
        *_, step = ts.refine(undecided, ICM(energy="plain"), classes=(4, 9), labels=labels)
        assert (step.labels == expected).all()
