import numpy as np
import pytest

import htmrs
from cnn import cnn
from htmrs import damage, ecg

CONDITIONS = {
    "plain": lambda windows: ecg.draw_beats(windows),
    "grid": lambda windows: ecg.draw_beats(windows, grid=True),
    "30% noise": lambda windows: damage.speckle(
        ecg.draw_beats(windows), 0.3, np.random.default_rng(0)
    ),
    "25% hidden": lambda windows: damage.hide(
        ecg.draw_beats(windows), 0.25, np.random.default_rng(0)
    ),
}


@pytest.fixture(scope="module", params=CONDITIONS)
def trained(request, beats):
    train, test = beats
    seen = ecg.draw_beats(train.windows, grid=request.param == "grid", random_state=1)
    return (
        request.param,
        htmrs.ImageClassifier().fit(seen, train.labels),
        CONDITIONS[request.param](test.windows),
    )


@pytest.mark.parametrize("name", ["htmrs", "onnxruntime"])
@pytest.mark.parametrize("singly", [False, True], ids=["batch", "singly"])
def test_predict(race, threads, trained, name, singly):
    condition, model, pictures = trained
    peer, floats = cnn(96, 120, 3, threads), pictures[:, None] / np.float32(255)

    def in_batches(predict, inputs, size):
        return lambda: [
            predict(inputs[start : start + size]) for start in range(0, len(inputs), size)
        ]

    # The peer is fastest on batches that fit in its cache.
    contenders = {
        "htmrs": in_batches(model.predict, pictures, 1 if singly else len(pictures)),
        "onnxruntime": in_batches(peer, floats, 1 if singly else 32),
    }
    race(f"predict 860, {condition}, {'singly' if singly else 'batch'}", name, contenders)


@pytest.mark.parametrize("copies", [1, 10])
def test_fit(race, beats, copies):
    train = ecg.Beats.join([beats[0], *[beats[1]] * 4])[: 300 * copies]
    pictures = ecg.draw_beats(train.windows, grid=copies > 1)
    race(
        f"fit {len(train)}",
        "htmrs",
        {"htmrs": lambda: htmrs.ImageClassifier().fit(pictures, train.labels)},
    )


def test_reconstruct(race, trained):
    condition, model, pictures = trained
    race(
        f"reconstruct 100, {condition}",
        "htmrs",
        {"htmrs": lambda: model.reconstruct(pictures[:100])},
    )
