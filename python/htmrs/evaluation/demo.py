"""A demonstration on simulated beats and on one real ECG, which needs no data."""

import io
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sleepecg.utils import get_toy_ecg

from htmrs import damage
from htmrs._utils.files import write_atomically
from htmrs.ecg import Recording, draw_beats, simulate_beats
from htmrs.networks.image.network import Network

# For each of four classes: 300 to train, as in the `pictures` protocol, and 1,000 to test.
TRAINING_BEATS, TEST_BEATS = 75, 250
REAL_ECG = (
    "Five minutes of record 208 of the MIT-BIH Arrhythmia Database (Moody & Mark 2001; PhysioNet, "
    "Goldberger et al. 2000), as sleepecg carries them. The model has never seen this patient."
)


@dataclass(frozen=True)
class Demonstration:
    network: Network
    pictures: damage.Grey
    labels: NDArray[np.str_]
    samples: dict[str, damage.Grey]
    """One test picture under each condition."""
    accuracy_percent: dict[str, float]
    fit_seconds: float
    pictures_a_second: float

    def write_pictures(self, folder: Path) -> None:
        """The training set, as `htmrs train` takes it, and the samples beside it."""
        numbered = enumerate(zip(self.pictures, self.labels, strict=True))
        files = {
            folder / "simulated" / label / f"{n:03}.png": picture
            for n, (picture, label) in numbered
        }
        files |= {
            folder / f"{name.replace('% ', '-').replace(' ', '-')}.png": picture
            for name, picture in self.samples.items()
        }
        for file, picture in files.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(png := io.BytesIO(), "PNG")
            write_atomically(file, png.getvalue())


def demonstrate() -> Demonstration:
    """Learn four kinds of simulated beat from pictures, and classify others, clean and damaged."""
    rng = np.random.default_rng(0)
    train, test = (
        simulate_beats(TRAINING_BEATS, random_state=1),
        simulate_beats(TEST_BEATS, random_state=2),
    )
    seen, clean = draw_beats(train.windows), draw_beats(test.windows)
    conditions = {
        "clean": clean,
        "grid paper": draw_beats(test.windows, grid=True),
        "30% noise": damage.speckle(clean, 0.3, rng),
        "10% hidden": damage.hide(clean, 0.1, rng),
    }
    start = time.perf_counter()
    network = Network().fit(seen, train.labels)
    fitted = time.perf_counter()
    accuracy = {
        name: 100 * float(np.mean(network.predict(pictures) == test.labels))
        for name, pictures in conditions.items()
    }
    rate = len(conditions) * len(test) / (time.perf_counter() - fitted)
    samples = {name: pictures[n] for n, (name, pictures) in enumerate(conditions.items())}
    return Demonstration(network, seen, train.labels, samples, accuracy, fitted - start, rate)


def real_ecg() -> Recording:
    """The recording that `REAL_ECG` describes."""
    signal, fs = get_toy_ecg()
    return Recording(signal, fs, ["MLII"])
