import numpy as np
import pytest

from htmrs.networks.signal.linear_top import LinearTop

RIDGE = 0.05


@pytest.fixture(scope="module")
def problem():
    """Departures near a space of 20 dimensions, their classes, and a node that knows none."""
    rng, numbers = np.random.default_rng(0), np.sort(np.arange(240, dtype=np.uint32) % 3)
    causes = rng.normal(size=(240, 20)) + 2 * np.eye(20)[numbers]
    beliefs = np.float32(causes @ rng.normal(size=(20, 300)) + rng.normal(0, 0.1, (240, 300)))
    blank = LinearTop.blank(beliefs.reshape(240, 2, 150), np.float32([1, 3]), RIDGE)
    return blank.depart(beliefs), numbers, blank


def learned(top, departures, numbers, pieces, landmarks):
    for some in np.array_split(np.arange(len(numbers)), pieces):
        room = np.empty((len(top.landmarks), departures.shape[1]), np.float32)
        top = top.learning(np.vstack([room, departures[some]]), numbers[some], landmarks)
    return top


def ridge_scores(blank, departures, numbers, train):
    rows = np.c_[departures * blank.emphasis.ravel(), np.ones(len(numbers))]
    system = rows[train].T @ rows[train] + RIDGE * np.eye(301)
    return rows @ np.linalg.solve(system, rows[train].T @ np.eye(3)[numbers[train]])


@pytest.mark.parametrize(
    ("pieces", "landmarks", "tolerance"), [(1, 240, 1e-3), (6, 240, 0.02), (6, 100, 0.15)]
)
def test_any_batches_give_the_ridge_regression(problem, pieces, landmarks, tolerance):
    departures, numbers, blank = problem
    top = learned(blank, departures, numbers, pieces, landmarks)
    assert len(top.landmarks) == landmarks
    expected = ridge_scores(blank, departures, numbers, slice(None))
    np.testing.assert_allclose(departures @ top.weights.T + top.biases, expected, atol=tolerance)


def test_trials_are_the_scores_of_examples_that_are_left_out(problem):
    departures, numbers, blank = problem
    trials = learned(blank, departures, numbers, 1, 240).trials
    for one in (0, 100, 239):
        expected = ridge_scores(blank, departures, numbers, np.arange(240) != one)[one]
        np.testing.assert_allclose(trials.scores[one], expected, atol=1e-3)
