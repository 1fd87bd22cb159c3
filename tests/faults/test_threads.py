"""One model, used from many threads at once."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fuzzing import STORED

import htmrs
from htmrs import cortical, ecg
from htmrs.compat.sdr import SDR
from htmrs.evaluation.demo import real_ecg


def stored(name):
    return htmrs.load(STORED[0].with_name(f"{name}.htmrs"))


def patterns(seed, size=36):
    return [cortical.SDR.random(size, size // 6, 100 * seed + step) for step in range(50)]


def beats(model, seed):
    recording = ecg.Recording(real_ecg().signal[seed * 3600 :][:7200], 360)
    return ecg.annotate(recording, model).probabilities


def pictures(model, seed):
    drawn = ecg.draw_beats(ecg.simulate_beats(2, random_state=seed).windows)
    return np.append(model.predict_proba(drawn), model.reconstruct(drawn))


def signals(model, seed):
    return model.predict_proba(np.random.default_rng(seed).normal(size=(20, 2, 200)))


def pooled(model, seed):
    inputs = patterns(seed)
    return [model.step(own, learn=False) for own in inputs] + model.run(inputs, learn=False)


def computed(model, seed):
    inputs, output = [SDR(64).randomize(0.2, 50 * seed + step + 1) for step in range(50)], SDR(36)
    return [np.append(model.compute(own, False, output), output.dense) for own in inputs]


USES = {
    "beats-v1": beats,
    "pictures-v1": pictures,
    "signals-v1": signals,
    "cortical-pooler": pooled,
    "compat-pooler": computed,
    "cortical-classifier": lambda model, seed: model.infer_many(patterns(seed)),
    "compat-rdse": lambda model, seed: model.encode(seed).dense,
}


@pytest.mark.parametrize("name", USES)
def test_threads_get_the_serial_results(name):
    use, seeds, interval = USES[name], range(16), sys.getswitchinterval()
    model, twin = stored(name), stored(name)
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(lambda seed: use(model, seed), seeds))
    finally:
        sys.setswitchinterval(interval)
    for seed in seeds:
        np.testing.assert_array_equal(found[seed], use(twin, seed))
