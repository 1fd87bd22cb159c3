import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from htmrs import ecg
from htmrs.ecg import stretches
from htmrs.ecg.rhythm.survey import survey, survey_between
from htmrs.evaluation.rhythms.alarms import is_raised

FS = 360


def bells(times, seconds, width, height):
    pulses = np.bincount(np.rint(np.asarray(times) * FS).astype(int), minlength=seconds * FS)
    return np.convolve(
        pulses, height * np.exp(-0.5 * (np.arange(-90, 91) / FS / width) ** 2), "same"
    )


def heart(times, seconds, p_waves=(), width=0.01):
    waves = bells(times, seconds, width, 1.2) + bells(np.add(times, 0.25), seconds, 0.04, 0.25)
    noise = np.random.default_rng(0).normal(0, 0.01, seconds * FS)
    return waves + noise + bells(p_waves, seconds, 0.022, 0.2)


def spans(found, name):
    return [(e.start_s, e.stop_s) for e in found.arrests if e.name == name]


@pytest.mark.parametrize("with_p_waves", [False, True])
@pytest.mark.parametrize("silence", [(20, 26), (20, 34), (20, 140), (0, 30), (130, 160)])
def test_a_standstill_of_any_length_is_asystole_and_a_pause(silence, with_p_waves):
    atrial = np.arange(0.4, 159.2, 0.8)
    beats = atrial[(atrial < silence[0]) | (atrial > silence[1])] + 0.16
    result = ecg.annotate(heart(beats, 160, atrial if with_p_waves else ()), fs=FS)
    np.testing.assert_allclose(result.times, beats, atol=0.02)
    found = [(e.start_s, e.stop_s) for e in result.rhythms if e.name == "asystole"]
    np.testing.assert_allclose(found, [silence], atol=1)
    assert not len(result.unreadable)
    assert len(ecg.Findings(result).pauses) == 1


@pytest.mark.parametrize("t_wave", [0, 0.3])
def test_small_slow_waves_are_escape_beats_if_they_have_t_waves(t_wave):
    usual, small = (
        np.r_[np.arange(0.5, 20, 0.8), np.arange(29, 59, 0.8)],
        np.array([22, 24.3, 26.6]),
    )
    signal = heart(usual, 60, width=0.03) + bells(small, 60, 0.022, 0.4)
    signal += bells(small + 0.35, 60, 0.07, t_wave)
    found = survey(ecg.Recording(signal, FS))
    beats = np.union1d(usual, small) if t_wave else usual
    np.testing.assert_allclose(found.r_peaks / FS, beats, atol=0.02)
    assert len(spans(found, "asystole")) == (0 if t_wave else 1)


def test_the_escape_beats_after_real_flutter_are_no_asystole(data):
    found = survey(ecg.read(data / "mitdb/207"))
    assert not spans(found, "asystole")
    after = found.r_peaks[found.r_peaks > 1639 * FS][:3]
    np.testing.assert_allclose(after / FS, [1640.51, 1642.79, 1645.3], atol=0.05)


@pytest.mark.parametrize("per_millivolt", [50, 200, 400, 40_000])
def test_a_converters_counts_give_the_same_beats_and_arrests_as_millivolts(per_millivolt):
    atrial = np.arange(0.4, 119, 0.8)
    beats = atrial[(atrial < 80) | (atrial > 92)] + 0.16
    blunt = (beats > 30) & (beats < 42)
    signal = 1.6 * heart(beats[~blunt], 120, width=0.03) + bells(beats[blunt], 120, 0.022, 0.7)
    result = ecg.annotate(np.rint(per_millivolt * signal + 1024), fs=FS)
    np.testing.assert_allclose(result.times, beats, atol=0.02)
    found = [(e.start_s, e.stop_s) for e in result.rhythms if e.name == "asystole"]
    np.testing.assert_allclose(found, [(80, 92)], atol=1)


@pytest.mark.parametrize("kind", ["flat", "muted", "adrift", "hiss", "small beats"])
def test_a_lead_that_comes_off_is_no_asystole(kind):
    signal, noise = (
        heart(np.arange(0.5, 59, 0.8), 60),
        np.random.default_rng(1).normal(size=14 * FS),
    )
    lost = slice(20 * FS, 34 * FS)
    signal[lost] = {
        "flat": 0,
        "muted": 0.001 * noise,
        "adrift": 3 + 0.01 * noise,
        "hiss": 0.06 * noise,
        "small beats": 0.12 * signal[lost] + 0.008 * noise,
    }[kind]
    assert not survey(ecg.Recording(signal, FS)).arrests


@pytest.mark.parametrize(("silent", "count"), [(3.7, 1), (3.2, 0)])
def test_a_standstill_that_the_recording_cuts_short(silent, count):
    signal = heart(np.arange(0.8, 20.1, 0.8), 25)[: round((20 + silent) * FS)]
    assert len(spans(survey(ecg.Recording(signal, FS)), "asystole")) == count


@pytest.mark.parametrize(("t_wave", "expected"), [(0, [(19.7, 30.1)]), (0.3, [])])
def test_spikes_that_the_heart_does_not_answer_are_asystole(t_wave, expected):
    paced = np.arange(0.5, 49, 0.8)
    lost = (paced > 20) & (paced < 30)
    signal = heart(paced[~lost], 50) + bells(paced[lost] + 0.25, 50, 0.04, t_wave)
    signal[np.rint((paced - 0.04) * FS).astype(int)] += 1.2
    found = spans(survey(ecg.Recording(signal, FS)), "asystole")
    np.testing.assert_allclose(found, expected, atol=0.1)


@pytest.mark.parametrize("count", [5, 9])
def test_a_run_of_blunt_beats_is_no_pause(count):
    run = 20.1 + 0.36 * np.arange(count)
    signal = heart(np.r_[0.5:20:0.8, run[-1] + 1 : 39 : 0.8], 40)
    signal += bells(run, 40, 0.05, -0.5) + bells(run + 0.17, 40, 0.06, 0.25)
    result = ecg.annotate(signal, fs=FS)
    np.testing.assert_allclose(result.times[result.labels == "V"], run, atol=0.1)
    assert [episode.name for episode in result.rhythms].count("vt") == 1


def test_a_quiet_lead_beside_a_beating_one_is_no_asystole():
    beats = np.arange(0.5, 59, 0.8)
    found = survey(ecg.Recording(np.column_stack([heart(beats[:25], 60), heart(beats, 60)]), FS))
    assert not found.arrests
    assert len(found.r_peaks) == len(beats)


def test_trusted_beats_all_stay_and_hide_no_asystole():
    beats = np.r_[0.5:20:0.8, 35:59:0.8]
    recording = ecg.Recording(heart(beats, 60), FS)
    given = np.rint(np.append(beats, 30) * FS).astype(np.int64)[::-1]
    found = survey_between(recording, given)
    np.testing.assert_array_equal(found.r_peaks, given)
    np.testing.assert_allclose(spans(found, "asystole"), [(19.7, 30), (30, 35)], atol=0.1)


@pytest.mark.parametrize(("leads", "gain", "lowest"), [(1, 1, -9), (12, 1, -9), (1, 5, -1.8)])
def test_fibrillation_has_no_beats_and_raises_an_alarm(leads, gain, lowest):
    random, beats = np.random.default_rng(2), np.arange(0.5, 20, 0.8)
    time = np.arange(20 * FS) / FS
    wobble = np.interp(time, np.arange(41) / 2, random.normal(0, 0.5, 41))
    signal = heart(beats, 40)
    signal[20 * FS :] += (0.5 + 0.2 * wobble) * np.sin(2 * np.pi * (5 + wobble).cumsum() / FS)
    # A saturated amplifier leaves gaps.
    signal = np.where(gain * signal < lowest, np.nan, gain * signal)
    result = ecg.annotate(np.outer(signal, random.uniform(0.6, 1.4, leads)), fs=FS)
    assert (result.rhythms[-1].name, result.rhythms[-1].start_s) == (
        "vf",
        pytest.approx(20, abs=1.1),
    )
    assert result.times.max() < 21
    assert is_raised(result, "vf")
    assert not is_raised(result, "asystole")


@pytest.mark.parametrize("per_minute", [280, 300, 330])
def test_a_very_fast_narrow_rhythm_keeps_all_its_beats(per_minute):
    beats = np.r_[0.5:20:0.5, 20 : 40 : 60 / per_minute, 40.5:59:0.5]
    signal = bells(beats, 60, 0.008, 1.2) + np.random.default_rng(3).normal(0, 0.01, 60 * FS)
    assert len(ecg.detect(ecg.Recording(signal, FS)).samples) == pytest.approx(len(beats), abs=2)


def test_a_rate_that_no_human_heart_has_is_found_but_not_labelled():
    beats = np.arange(0.05, 9.99, 0.1)
    signal = bells(beats, 10, 0.004, 1) + np.random.default_rng(4).normal(0, 0.01, 10 * FS)
    assert len(ecg.detect(ecg.Recording(signal, FS)).samples) == len(beats)
    with pytest.raises(ValueError, match="600 a minute"):
        ecg.annotate(signal, fs=FS)


@pytest.mark.parametrize(
    ("lag", "width", "height"), [(0.22, 0.03, 2), (0.3, 0.035, 3), (0.28, 0.04, -2)]
)
def test_tall_t_waves_and_spikes_are_no_beats(lag, width, height):
    beats = np.arange(0.5, 29, 0.8)
    signal = heart(beats, 30) + bells(beats + lag, 30, width, height)
    signal[[1000, 3090, 7000]] = [50, -8, 3]
    np.testing.assert_allclose(ecg.detect(ecg.Recording(signal, FS)).samples / FS, beats, atol=0.01)


def test_broad_beats_among_narrow_ones_make_no_pause(data):
    found = ecg.detect(ecg.Recording(ecg.read(data / "mitdb/207").signal[: 240 * FS], FS))
    assert np.abs(found.samples / FS - 174.55).min() < 0.1


@pytest.mark.parametrize(
    ("file", "expected"),
    [("standstill-101-360hz.txt", (19, 32.7)), ("standstill-12s-unreadable-360hz.txt", (12, 23.5))],
)
def test_real_p_waves_are_no_beats(data, file, expected):
    found = survey(ecg.read(data / "inputs" / file, fs=FS))
    np.testing.assert_allclose(spans(found, "asystole"), [expected], atol=0.5)


rows = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(rows, rows)
def test_stretches_combine_as_sets_of_samples_do(first, second):
    def samples(found):
        assert (np.diff(found.ravel()) > 0).all()
        return set(np.flatnonzero(stretches.covers(found, np.arange(31))).tolist())

    ours, theirs = (stretches.union(np.array(x, np.int64).reshape(-1, 2)) for x in (first, second))
    assert samples(ours) == {at for start, stop in first for at in range(start, stop)}
    assert samples(stretches.overlap(ours, theirs)) == samples(ours) & samples(theirs)
    assert samples(stretches.without(ours, theirs)) == samples(ours) - samples(theirs)
