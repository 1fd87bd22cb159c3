import classic_network as classic
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from htmrs import Level, Network, Sweep


def test_the_classic_network_recognises_drawings_at_new_positions():
    network = classic.classic_network()
    accuracy = classic.accuracy_at_new_positions(network)
    assert [level.grid for level in network.levels_] == [(8, 8), (4, 4)]
    assert accuracy > 0.9
    assert accuracy > classic.accuracy_at_new_positions(classic.classic_network(random_groups=True))
    assert classic.accuracy_at_new_positions(classic.classic_network(levels=[])) < 0.5


def scattered(each, seed):
    """Every drawing `each` times, anywhere in the frame and at any size."""
    rng, pictures, labels = np.random.default_rng(seed), [], []
    for name, strokes in list(classic.DRAWINGS.items()) * each:
        scale = rng.uniform(0.9, 4)
        corner, canvas = rng.uniform(1, 63 - 14 * scale, 2), Image.new("L", (64, 64))
        for stroke in strokes:
            ImageDraw.Draw(canvas).line(
                (corner + scale * np.array(stroke)).ravel().tolist(), fill=255
            )
        pictures.append(np.asarray(canvas))
        labels.append(name)
    return np.stack(pictures), np.array(labels)


def test_defaults_serve_drawings_anywhere_at_any_size():
    network = Network().fit(*scattered(3, seed=0))
    pictures, labels = scattered(20, seed=1)
    assert network.design_.centred
    assert np.mean(network.predict(pictures) == labels) > 0.98


def test_position_counts_where_it_is_the_class():
    labels, pictures = np.arange(60) % 3, np.zeros((60, 30, 30))
    for picture, label, nudge in zip(pictures, labels, np.arange(60) % 2, strict=True):
        start = 2 + 9 * label + nudge
        picture[start : start + 6, start : start + 6] = 1
    network = Network().fit(pictures[:30], labels[:30])
    assert not network.design_.centred
    assert np.all(network.predict(pictures) == labels)


def test_chosen_settings_are_visible_and_given_ones_hold(model, seen):
    (level,) = model.levels_
    assert model.design_.retina == (48, 60)
    assert 0 < level.max_distance < 2
    assert level.groups < level.coincidences
    assert level.warnings() == []
    (level,) = Network(max_coincidences=30, groups=5, pool=4).fit(seen.X).levels_
    assert (level.groups, level.pool, level.cells) == (5, (4, 4), (12, 15))
    assert level.coincidences <= 30


def test_temporal_groups_hold_steadier_than_random_ones(model, seen):
    shuffled = Network(random_groups=True).fit(seen.X)
    assert model.levels_[0].nodes[0].stability > 3 * shuffled.levels_[0].nodes[0].stability


@pytest.mark.parametrize(
    ("settings", "sign"),
    [
        ({"groups": 90}, "single coincidence"),
        ({"max_distance": 0.01, "max_coincidences": 20}, "table is full"),
        ({"sweeps": []}, "unused"),
        ({"max_distance": 5}, "too few"),
    ],
)
def test_a_poor_level_says_so(seen, settings, sign):
    assert sign in " ".join(Network(**settings).fit(seen.X).levels_[0].warnings())


@pytest.mark.parametrize("rule", ["max", "sum"])
@pytest.mark.parametrize("shared", [True, False])
def test_a_deep_network_learns(seen, unseen, shared, rule):
    levels = [
        Level(6, 3, shared, rule=rule),
        Level(2, 1, shared, rule=rule),
        Level(2, 2, shared, rule=rule),
    ]
    sweeps = [*Sweep.translations(2), Sweep(scale=(1.1, 1.1), frames=3)]
    network = Network(levels, sweeps=sweeps, retina=(36, 45), paper=True, centred=False).fit(
        seen.X, seen.y
    )
    assert [len(level.nodes) for level in network.levels_] == (
        [1] * 3 if shared else [180, 180, 48]
    )
    assert np.mean(network.predict(unseen.X) == unseen.y) > 0.85


def test_levels_learn_without_labels(seen):
    network = Network().fit(seen.X)
    np.testing.assert_allclose(np.linalg.norm(network.transform(seen.X), axis=1), 1, rtol=1e-4)
    with pytest.raises(ValueError, match="without labels"):
        network.predict(seen.X)
    assert np.all(network.partial_fit(seen.X, seen.y).predict(seen.X) == seen.y)


sides = st.tuples(st.integers(1, 5), st.integers(1, 5))


@st.composite
def levels(draw):
    field, shared = draw(sides), draw(st.booleans())
    stride = tuple(draw(st.integers(1, side)) for side in field)
    pool = draw(sides) if shared else 1
    return Level(
        field, stride, shared, groups=draw(st.integers(1, 20)), pool=pool, max_coincidences=24
    )


@settings(max_examples=25)
@given(
    st.lists(levels(), min_size=1, max_size=3),
    st.tuples(st.integers(1, 20), st.integers(1, 20)),
    st.booleans(),
)
def test_any_geometry_runs_both_ways(levels, shape, centred):
    pictures = np.random.default_rng(0).random((6, *shape)) ** 8
    network = Network(levels, centred=centred, sweeps=Sweep.translations(1, 3)).fit(
        pictures, [0, 1, 2, 3, 4, 5]
    )
    np.testing.assert_allclose(network.predict_proba(pictures).sum(axis=1), 1)
    for drawn in (
        network.reconstruct(pictures),
        network.explain(pictures),
        network.typical(0)[None],
    ):
        assert drawn.shape[1:] == shape
        assert np.isfinite(drawn).all()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Level(0), "field"),
        (lambda: Level((2, 2, 2)), "one number or two"),
        (lambda: Level(2, stride=3), "gaps"),
        (lambda: Level(2, max_distance=-1), "max_distance"),
        (lambda: Level(2, max_distance=np.inf), "max_distance"),
        (lambda: Sweep(frames=1), "frames"),
        (lambda: Sweep(scale=(0, 1)), "scale"),
        (lambda: Network().predict(np.zeros((1, 4, 4))), "not fitted"),
    ],
)
def test_bad_settings_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
