"""Corrections to a 24-hour record. Each is written to the journal, and should take under 100 ms."""

import itertools

import numpy as np
import pytest

from htmrs import ecg
from test_recordings import day  # noqa: F401


@pytest.fixture(scope="module", params=[30, 2000], ids=lambda count: f"{count}-labels")
def reviewed(request, day):  # noqa: F811
    """A review that has that many labels already, and the number."""
    review = ecg.Review(ecg.read(day), journal=day.with_suffix(f".{request.param}"))
    beats = np.array(review.suggest(request.param))
    labels = review.annotation.labels[beats]
    for label in np.unique(labels):
        review.correct(beats[labels == label], label)
    return review, request.param


@pytest.mark.parametrize("what", ["a beat", "a family", "no beat", "suggest"])
def test_a_correction(benchmark, threads, reviewed, what):
    review, labels = reviewed
    beats, start = itertools.count(1000, 7919), review.corrections
    actions = {
        "a beat": lambda: review.correct(next(beats), "V"),
        "a family": lambda: review.correct(review.families[0], "N"),
        "no beat": lambda: review.correct(next(beats), None),
        "suggest": lambda: review.suggest(5),
    }

    def restore():
        while review.corrections > start:
            review.undo()

    benchmark.group = work = f"24 hours, {labels} labels: {what}"
    benchmark.extra_info.update(work=work, contender="htmrs", threads=threads)
    benchmark.pedantic(actions[what], teardown=restore, rounds=8, warmup_rounds=1)
    assert len(review.annotation) > 100_000
