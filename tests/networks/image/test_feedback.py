"""Seeing through damage, reconstruction, novelty and the choice of examples."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.ndimage import median_filter
from sklearn.datasets import load_sample_image

import htmrs
from htmrs import damage, ecg

DAMAGE = [
    (damage.speckle, 0.1),
    (damage.speckle, 0.3),
    (damage.grain, 40),
    (damage.hide, 0.1),
    (damage.hide, 0.4),
]


@pytest.mark.parametrize(("spoil", "amount"), DAMAGE)
def test_reconstruction_beats_a_median_filter(model, unseen, spoil, amount):
    spoiled = spoil(unseen.X, amount, np.random.default_rng(0))
    ours, filtered = model.reconstruct(spoiled), median_filter(spoiled, (1, 3, 3)).astype(float)
    for measure in (np.square, np.abs):
        assert measure(ours - unseen.X).mean() < measure(filtered - unseen.X).mean()


def test_reconstruction_keeps_polarity_scale_and_size(model, unseen):
    clean = unseen.X[:5]
    assert np.abs(model.reconstruct(clean) - clean).mean() < 0.5
    np.testing.assert_allclose(
        model.reconstruct(1 - clean / 255), 1 - model.reconstruct(clean) / 255, atol=0.05
    )
    assert [each.shape for each in model.reconstruct([clean[0], clean[1, ::2, ::2]])] == [
        (96, 120),
        (48, 60),
    ]
    assert np.all(model.reconstruct(np.full_like(clean, 200)) == 200)


def test_feedback_sees_through_a_gap(model, seen, unseen):
    hidden = damage.hide(unseen.X, 0.25, np.random.default_rng(0))
    blind = htmrs.ImageClassifier(feedback=False).fit(seen.X, seen.y)
    assert model.score(hidden, unseen.y) > blind.score(hidden, unseen.y) + 0.05
    assert np.median(model.assess(hidden).hidden) > 0.25
    assert np.mean(model.assess(unseen.X).hidden > 0) < 0.05


def test_every_class_keeps_a_landmark_to_draw():
    pictures = np.zeros((41, 24, 24))
    for picture, (row, column) in zip(pictures, np.ndindex(7, 6), strict=False):
        picture[3 * row : 3 * row + 4, 3 * column : 3 * column + 6] = 1
    pictures[1] = pictures[0]
    pictures[1, 4, 0] = 1
    network = htmrs.Network(landmarks=6, centred=False)
    network.partial_fit(pictures[:3], ["a", "b", "c"], classes=["never"])
    for batch in np.split(pictures[3:], 2):
        network.partial_fit(batch, ["c"] * len(batch))
    assert all(np.ptp(network.typical(label)) > 0.2 for label in "abc")
    with pytest.raises(ValueError, match="no landmark"):
        network.typical("never")
    assert len(htmrs.report.plot_typical(network).axes) == 3


def test_a_typical_picture_is_of_its_class(model):
    typical = np.stack([model.typical(label) for label in model.classes_])
    np.testing.assert_array_equal(model.predict(typical), model.classes_)
    assert np.median(typical) == pytest.approx(255)
    with pytest.raises(ValueError, match="one of the classes"):
        model.typical("V")


def test_the_deciding_region_is_where_the_classes_differ():
    rng = np.random.default_rng(0)
    pictures, labels = np.zeros((40, 40, 40)), np.arange(40) % 2
    for picture, label in zip(pictures, labels, strict=True):
        picture[2:38, 8 + rng.integers(2)] = 1
        picture[20 if label else 8, 24:38] = 1
    votes = htmrs.Network(centred=False).fit(pictures, labels).explain(pictures)
    assert votes[:, :, 20:].sum() > 5 * abs(votes[:, :, :20].sum())


def test_strangers_are_flagged_and_new_beats_are_not(model, unseen):
    speck = np.full((96, 120), 255, np.uint8)
    speck[52:54, 5:8] = 0
    strangers = [
        np.full((96, 120), 255),
        load_sample_image("flower.jpg")[100:292, 200:440],
        np.random.default_rng(0).random((96, 120)),
        speck,
    ]
    assert model.is_novel(strangers).all()
    assert (
        model.is_novel(ecg.draw_beats(ecg.simulate_beats(50, "V", random_state=0).windows)).mean()
        > 0.8
    )
    assert model.is_novel(unseen.X).mean() < 0.08


def test_selection_finds_a_rare_form(unseen):
    rare = ecg.draw_beats(ecg.simulate_beats(4, "V", random_state=0).windows)
    chosen = htmrs.select_examples(np.concatenate([unseen.X, rare]), 12)
    assert len(set(chosen)) == 12
    assert chosen.max() >= len(unseen.X)


def test_selection_never_repeats_itself(unseen, monkeypatch):
    same = np.concatenate([unseen.X[[0] * 6], np.full_like(unseen.X[:2], 255)])
    assert sorted(htmrs.select_examples(same, 8)) == list(range(8))
    with pytest.raises(ValueError, match="from 1 to 8"):
        htmrs.select_examples(same, 9)
    monkeypatch.setattr("htmrs.networks.image.selection._PART", 50)
    assert len(set(htmrs.select_examples(unseen.X, 25))) == 25


def test_copies_among_the_examples_do_not_make_new_beats_novel(seen, unseen):
    network = htmrs.Network().fit(np.tile(seen.X, (2, 1, 1)), np.tile(seen.y, 2))
    for _ in range(5):
        assert network.is_novel(unseen.X).mean() < 0.08
        network.partial_fit(seen.X, seen.y)


def test_a_blank_or_a_lone_first_example_leaves_novelty_and_paper_alone(seen, unseen):
    pictures = np.concatenate([seen.X[:36], np.full_like(seen.X[:1], 255)])
    with_blank = htmrs.Network().fit(pictures, seen.y[:37])
    assert with_blank.design_.tones is None
    stepwise = (
        htmrs.Network().partial_fit(seen.X[:1], seen.y[:1]).partial_fit(seen.X[1:], seen.y[1:])
    )
    for network in (with_blank, stepwise):
        assert network.is_novel(unseen.X[:, ::-1]).mean() > 0.9


def test_thin_lines_in_a_large_scan_survive_shading_and_a_blot():
    def scans(beats):
        pictures = np.full((len(beats), 480, 600), 255, np.uint8)
        for picture, beat in zip(pictures, beats.windows, strict=True):
            canvas = Image.fromarray(picture)
            points = np.column_stack([np.linspace(0, 599, len(beat)), 265 - 105 * beat])
            ImageDraw.Draw(canvas).line(points.ravel().tolist(), fill=0)
            picture[:] = canvas
        return pictures

    train, test = (ecg.simulate_beats(20, "NLR", random_state=seed) for seed in (0, 1))
    network, clean = htmrs.Network().fit(scans(train), train.labels), scans(test)
    blotted = clean.copy()
    blotted[:, 60:76, 400:416] = 0
    for pictures in (clean * np.linspace(1, 0.7, 600, dtype=np.float32), blotted):
        assert np.mean(network.predict(pictures) == test.labels) > 0.9
