import numpy as np
import pytest

import htmrs
from htmrs import ecg
from htmrs.ecg.features.segments import Strip
from htmrs.ecg.rhythm import atrial, p_waves
from htmrs.ecg.rhythm.rr_memories import BLOCK

FS = 250
RANDOM = np.random.default_rng(0)
SINUS = RANDOM.normal(0.85, 0.012, 120)
CHAOS = RANDOM.lognormal(-0.4, 0.22, 120)


def names(episodes):
    return [episode.name for episode in episodes]


def recording(rr, with_p):
    """Beats after these intervals. Those without a P wave have fibrillation waves instead."""
    times = np.cumsum(rr)
    clock = np.arange(round((times[-1] + 0.6) * FS)) / FS
    signal = np.random.default_rng(1).normal(0, 0.008, len(clock))
    for time, p in zip(times, np.broadcast_to(with_p, len(times)), strict=True):
        near = slice(max(round((time - 0.4) * FS), 0), round((time + 0.4) * FS))
        since = clock[near] - time
        for at, width, height in [(-0.16, 0.022, 0.14 * p), (0, 0.01, 1.2), (0.22, 0.04, 0.25)]:
            signal[near] += height * np.exp(-0.5 * ((since - at) / width) ** 2)
        signal[near] += (
            (not p) * 0.03 * np.sin(40 * clock[near] + 9 * time) * np.hanning(len(since))
        )
    return ecg.Recording(signal, FS)


def test_an_episode_is_found_from_beat_times():
    errors = []
    for chaos in np.random.default_rng(1).lognormal(-0.4, 0.22, (20, 120)):
        times = np.cumsum([*SINUS, *chaos, *SINUS])
        before, af, after = ecg.find_rhythms(times)
        assert names([before, af, after]) == ["sinus", "af", "sinus"]
        assert af.rate == pytest.approx(60 / chaos.mean(), rel=0.05)
        assert af.probability > 0.8
        errors += [af.start_s - times[119], af.stop_s - times[239]]
    # By chance, random intervals can begin or end like sinus arrhythmia.
    assert np.quantile(np.abs(errors), 0.8) < 2


@pytest.mark.parametrize(
    "rr",
    [
        SINUS * np.exp(0.15 * np.sin(np.arange(120) * 1.3)),
        SINUS * np.tile([0.65, 1.3], 60),
        SINUS * np.tile([1, 0.65, 1.3], 40),
        SINUS * np.linspace(1, 0.45, 120),
    ],
    ids=["sinus arrhythmia", "bigeminy", "trigeminy", "exercise"],
)
def test_an_uneven_rhythm_with_a_pattern_is_no_fibrillation(rr):
    assert names(ecg.find_rhythms(np.cumsum(rr))) == ["sinus"]


def test_no_beat_in_an_episode_is_early_unless_a_review_says_so():
    paroxysm = recording([*SINUS, *CHAOS, *SINUS], np.repeat([True, False, True], 120))
    review = ecg.Review(paroxysm)
    result = ecg.annotate(paroxysm)
    assert names(result.rhythms) == names(review.annotation.rhythms) == ["sinus", "af", "sinus"]
    assert set(result.labels[125:235]) == {"N"}
    review.correct(180, "S")
    assert np.flatnonzero(review.annotation.labels[125:235] == "S").tolist() == [55]


def test_an_episode_ends_where_the_patients_p_wave_returns():
    rr = [*SINUS, *CHAOS, *CHAOS[:8], *SINUS]
    _, af, _ = ecg.annotate(recording(rr, np.repeat([True, False, True], [120, 120, 128]))).rhythms
    assert af.stop_s == pytest.approx(sum(rr[:240]), abs=2.5)


@pytest.mark.parametrize(("noise", "lost"), [(0, True), (0.6, False)])
def test_a_lost_p_wave_counts_only_on_a_quiet_trace(noise, lost):
    points = np.arange(80)
    qrs, p = (np.exp(-0.5 * ((points - at) / width) ** 2) for at, width in [(32, 1.5), (16, 2)])
    sinus = np.arange(100) < 60
    segments = qrs + 0.15 * p * sinus[:, None] + RANDOM.normal(0, 0.005, (100, 80))
    segments[~sinus] += RANDOM.normal(0, noise, (40, 80))
    strip = Strip(segments[:, None].astype(np.float32), np.full(100, 0.8, np.float32))
    found = p_waves.p_waves(strip, np.zeros(100, bool)).template_correlation(sinus)
    assert found[:60].min() > 0.4
    assert found[70:].mean() == pytest.approx(-0.5 * lost, abs=0.15)


def test_ten_seconds_are_enough():
    assert names(ecg.annotate(recording(CHAOS[:13], False)).rhythms) == ["af"]
    assert names(ecg.annotate(recording(SINUS[:11], True)).rhythms) == ["sinus"]


def test_brief_episodes_are_dropped_and_brief_breaks_are_bridged():
    evidence = np.repeat(np.float32([-5, 5, -5, 5, -5, 5, -5]), [20, 8, 20, 20, 6, 20, 20])
    found = atrial.fibrillation(evidence, np.arange(len(evidence), dtype=float))
    assert np.flatnonzero(found > 0.5).tolist() == list(range(48, 94))


def test_a_run_of_early_beats_joins_only_a_plain_episode_beside_it():
    times, early = np.arange(900.0), np.isin(np.arange(900) // 20, [4, 35])
    evidence = np.repeat(np.float32([-5, 5, -5]), [100, 100, 700])
    found = atrial.fibrillation(evidence, times, early)
    assert np.flatnonzero(found > 0.5).tolist() == list(range(80, 200))
    assert atrial.fibrillation(np.full(900, -5, np.float32), times, early).max() < 0.5
    doubtful = atrial.fibrillation(evidence.clip(max=2), times, early)
    assert np.flatnonzero(doubtful > 0.5).tolist() == list(range(100, 200))
    couplets = atrial.fibrillation(evidence.clip(-2), times, np.arange(900) % 3 > 0)
    assert np.flatnonzero(couplets > 0.5).tolist() == list(range(100, 200))


def test_a_doubtful_stretch_is_an_episode_only_in_a_patient_with_a_plain_one():
    times = np.arange(2100.0)
    for earlier, expected in [(-4, False), (4, True)]:
        evidence = np.repeat(np.float32([earlier, -4, 0.7, -4]), [1000, 500, 100, 500])
        assert (atrial.fibrillation(evidence, times)[1550] > 0.5) == expected


def test_the_patients_memory_learns_a_pattern_and_none_in_chaos():
    def surprise(rr):
        return atrial.default_model().timing.memories.verdicts(np.log(rr, dtype="f")).bits[0, 60:]

    assert surprise(SINUS * np.tile([1, 0.7, 0.7, 1.3], 30)).mean() < -1
    assert surprise(CHAOS).mean() > 0


def test_coherence_is_the_mean_correlation_of_all_pairs():
    waves = RANDOM.normal(0.5, 1, (23, 1, 8)).astype(np.float32)
    waves /= np.linalg.norm(waves, axis=2, keepdims=True)
    found = p_waves._Sums(waves.transpose(1, 2, 0), np.ones((1, 23))).coherence(1).T
    for block, [coherence] in enumerate(found):
        near = waves[max(block - 1, 0) * BLOCK : (block + 2) * BLOCK, 0]
        assert coherence == pytest.approx(
            (near @ near.T)[np.triu_indices(len(near), 1)].mean(), 1e-4
        )


@pytest.mark.parametrize("value", [0, np.nan, 1e38])
def test_a_strip_with_nothing_in_it_has_finite_features(value):
    strip = Strip(np.full((9, 2, 80), value, np.float32), np.full(9, 0.8, np.float32))
    assert all(np.isfinite(part).all() for part in p_waves.p_waves(strip, np.zeros(9, bool)))


def test_the_model_saves_as_it_was(tmp_path):
    atrial.default_model().save(tmp_path / "copy")
    arguments = CHAOS.astype(np.float32), np.zeros(120, bool)
    np.testing.assert_array_equal(
        htmrs.load(tmp_path / "copy").timing.evidence(*arguments),
        atrial.default_model().timing.evidence(*arguments),
    )
