from dataclasses import replace

import numpy as np

from htmrs import ecg


def test_each_beat_has_the_rhythm_that_it_lies_in():
    samples = np.array([700, 0, 359, 360, 900])
    beats = ecg.Annotation(
        samples, np.full(5, "N"), np.ones((5, 1), np.float32), ("N",), np.empty((0, 2), int), 360
    )
    assert beats.beat_rhythms.tolist() == [""] * 5
    episodes = ecg.Episode("sinus", 0, 1), ecg.Episode("af", 1, 2.2), ecg.Episode("vt", 2.2, 3)
    named = replace(beats, rhythms=episodes).beat_rhythms
    assert named.tolist() == ["af", "sinus", "sinus", "af", "vt"]
