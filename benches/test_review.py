"""Corrections to a 24-hour record. Each is written to the journal, and should take under 100 ms."""

import functools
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


@functools.cache
def day_wide(review):
    """The family that has members in the most half hours."""
    half_hours = review.annotation.times // 1800
    return max(review.families[:100], key=lambda family: len(np.unique(half_hours[family.beats])))


def overrule(review):
    lost = [episode for episode in review.annotation.rhythms if episode.name == "unreadable"]
    if not lost:
        pytest.skip("all of this day is readable")
    episode = max(lost, key=lambda episode: episode.duration)
    review.mark(episode.start_s, episode.stop_s, "sinus")


ACTIONS = {
    "a beat": lambda review, beat, _: review.correct(beat, "V"),
    "a family": lambda review, *_: review.correct(review.families[0], "N"),
    "no beat": lambda review, beat, _: review.correct(beat, None),
    "a day-wide family as no beat": lambda review, *_: review.correct(day_wide(review), None),
    # Other beats in each round, since a review remembers what it saw around its last changes.
    "1% as no beats, and the result": lambda review, beat, _: (
        review.correct(range(beat % 100, 100_000, 100), None),
        review.annotation,
    ),
    "add": lambda review, beat, _: review.add(review.annotation.samples[beat] + 70),
    "move": lambda review, beat, _: review.move(beat, review.annotation.samples[beat] + 5),
    "mark AF": lambda review, _, time: review.mark(time, time + 600, "af"),
    "mark VT": lambda review, _, time: review.mark(time, time + 10, "vt"),
    "mark unreadable": lambda review, _, time: review.mark(time, time + 30, "unreadable"),
    "overrule": lambda review, *_: overrule(review),
    "twins": lambda review, beat, _: review.twins(beat),
    "suggest": lambda review, *_: review.suggest(5),
}


@pytest.mark.parametrize("what", ACTIONS)
def test_a_correction(benchmark, threads, reviewed, what):
    review, labels = reviewed
    beats, start = itertools.count(1000, 7919), review.corrections
    times = review.annotation.times

    def act():
        beat = next(beats)
        ACTIONS[what](review, beat, times[beat])

    def restore():
        while review.corrections > start:
            review.undo()

    benchmark.group = work = f"24 hours, {labels} labels: {what}"
    benchmark.extra_info.update(work=work, contender="htmrs", threads=threads)
    benchmark.pedantic(act, teardown=restore, rounds=8, warmup_rounds=1)
    assert len(review.annotation) > 100_000
