"""Ten answers teach htmrs a simulated patient, and what it learned holds for the next recording."""

import numpy as np

import htmrs
from htmrs import ecg

# Simulated beats come at this rate in Hz, with this many samples before the R peak.
RATE, BEFORE = 360, 100


def simulated_visit(seed, beats=400):
    """A recording, its beats and their true labels. Some normal beats are as broad as V."""
    rng = np.random.default_rng(seed)
    kinds = np.full(beats, "N")
    odd = rng.choice(np.arange(3, beats - 2, 3), beats // 5, replace=False)
    kinds[odd] = rng.choice(["L", "S", "V"], len(odd))
    intervals = rng.normal(0.85, 0.012, beats) * (1 + 0.12 * np.sin(np.arange(beats) / 150))
    intervals[np.isin(kinds, ["S", "V"])] *= 0.66
    intervals[np.roll(kinds == "V", 1)] *= 1.34
    r_peaks = np.rint(intervals.cumsum() * RATE).astype(int)
    signal = rng.normal(0, 0.012, (r_peaks[-1] + RATE, 2))
    for shape, of_shape in (
        ("N", np.isin(kinds, ["N", "S"])),
        ("L", kinds == "L"),
        ("V", kinds == "V"),
    ):
        pulses = np.bincount(r_peaks[of_shape], rng.normal(1, 0.06, of_shape.sum()), len(signal))
        waves = ecg.simulate_beats(2, shape, random_state=3).windows
        for lead, wave in zip(signal.T, waves, strict=True):
            wave = wave - np.linspace(wave[0], wave[-1], len(wave))
            lead += np.convolve(pulses, wave)[BEFORE:][: len(signal)]
    return ecg.Recording(signal, RATE), r_peaks, np.where(kinds == "L", "N", kinds)


if __name__ == "__main__":
    recording, beats, truth = simulated_visit(seed=0)
    review = ecg.Review(recording, beats=beats)
    print("Wrong at first:", (review.annotation.labels != truth).sum())
    for _ in range(10):
        [beat] = review.suggest(1)
        review.correct(beat, truth[beat])
    print("Wrong after ten answers:", (review.annotation.labels != truth).sum())

    review.model.save("patient.htmrs")
    recording, beats, truth = simulated_visit(seed=1)
    for name, model in (("built-in", None), ("adapted", htmrs.load("patient.htmrs"))):
        labels = ecg.annotate(recording, model, beats).labels
        print(f"Wrong in the next recording with the {name} model:", (labels != truth).sum())
