import numpy as np
import pytest

import napari_texseg as ts
from tests.scenes import halves

IMAGE, STROKES, TRUTH = halves(ids=(7, 70000))
SOLVERS = [member(iterations=4) for member in ts.solvers.Solver.members().values()]


def start(solver):
    method = ts.METHODS["hsiao"].but(solver=solver, smoother=None)
    return lambda: ts.steps(IMAGE, STROKES, method=method)


@pytest.mark.parametrize("solver", SOLVERS, ids=lambda solver: solver.kind)
def test_any_iteration_can_be_revisited_in_any_order(solver):
    expected = [(step.labels, step.probabilities) for step in start(solver)()]
    stepper = ts.Stepper(start(solver))
    for iteration in (2, 0, 3, 1, len(expected) - 1, 2):
        stepper.go_to(iteration)
        np.testing.assert_array_equal(stepper.labels, expected[iteration][0])
        np.testing.assert_array_equal(stepper.probabilities, expected[iteration][1])
    stepper.run()
    assert stepper.complete
    assert stepper.iteration == len(stepper.records) - 1 == len(expected) - 1


def test_the_measures_are_those_of_the_thesis():
    steps = start(ts.solvers.Peleg(iterations=3))
    states = [(step.labels, step.probabilities.astype(float)) for step in steps()]
    (_, first), _, (earlier, before), (labels, now) = states
    record = (stepper := ts.Stepper(steps, TRUTH)).run()
    assert record.changed == np.sum(labels != earlier) > 0
    assert record.error == np.mean(labels != TRUTH) > 0
    assert record.change == pytest.approx(np.abs(now - before).sum(axis=0).mean(), 1e-4)
    assert record.drift == pytest.approx(np.abs(now - first).sum(axis=0).mean(), 1e-4)
    assert record.entropy == pytest.approx(-(now * np.log(now + 1e-99)).sum(axis=0).mean(), 1e-4)
    np.testing.assert_array_equal(stepper.misclassified, labels != TRUTH)


def test_an_iteration_costs_far_less_to_keep_than_its_probabilities():
    stepper = ts.Stepper(start(ts.solvers.Peleg(iterations=5)))
    assert len(stepper.run().packed) < stepper.probabilities.nbytes / 20


def test_clusters_are_paired_with_the_truth_and_unlabelled_pixels_do_not_count():
    probabilities = np.array([[[0.9, 0.9, 0.2, 0.2, 0.2]], [[0.1, 0.1, 0.8, 0.8, 0.8]]])
    stepper = ts.Stepper(lambda: ts.refine(probabilities), [[9, 9, 4, 9, 0]], matched=True)
    assert stepper.records[0].error == 0.25


@pytest.mark.parametrize(
    ("truth", "words"), [(TRUTH[1:], r"\(95, 128\).*\(96, 128\)"), (0 * TRUTH, "no labels")]
)
def test_a_useless_truth_is_refused(truth, words):
    with pytest.raises(ValueError, match=words):
        ts.Stepper(start(SOLVERS[0]), truth)
