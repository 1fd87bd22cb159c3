import pickle

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import htmrs
from htmrs import ImageClassifier, Level

DIGITS = load_digits()


def test_learns_simulated_beats(model, seen, unseen):
    assert model.score(seen.X, seen.y) == 1
    assert model.score(unseen.X, unseen.y) > 0.97
    assert model.classes_.tolist() == ["L", "N", "R"]
    probabilities = model.predict_proba(unseen.X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-12)
    np.testing.assert_array_equal(
        model.classes_[probabilities.argmax(axis=1)], model.predict(unseen.X)
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda X: 255 - X,
        lambda X: X / 255,
        lambda X: X.astype(np.uint16) * 200 + 99,
        lambda X: np.repeat(X[..., None], 3, axis=-1),
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=2)[:, :, ::2],
        list,
    ],
    ids=["inverted", "floats", "16 bits", "colour", "fortran", "strided", "list"],
)
def test_the_form_of_a_picture_does_not_matter(model, unseen, change):
    np.testing.assert_allclose(
        model.predict_proba(change(unseen.X)), model.predict_proba(unseen.X), atol=0.02
    )


def test_pictures_may_have_other_and_mixed_sizes(model, seen, unseen):
    def resized(pictures):
        sizes = [(80, 64), (300, 240), (130, 100)]
        return [np.asarray(Image.fromarray(p).resize(sizes[n % 3])) for n, p in enumerate(pictures)]

    assert model.score(resized(unseen.X), unseen.y) > 0.97
    assert ImageClassifier().fit(resized(seen.X), seen.y).score(unseen.X, unseen.y) > 0.97


def test_a_batch_equals_its_pictures_one_by_one(model, unseen):
    singly = np.vstack([model.predict_proba(picture[None]) for picture in unseen.X])
    np.testing.assert_array_equal(singly, model.predict_proba(unseen.X))


def test_digits_need_no_arguments():
    model = ImageClassifier().fit(DIGITS.images[::2], DIGITS.target[::2])
    assert model.score(DIGITS.images[1::2], DIGITS.target[1::2]) > 0.985


def test_probabilities_are_calibrated_where_errors_are_common():
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(1797) < 0.2, rng.integers(10, size=1797), DIGITS.target)
    model = ImageClassifier(paper=True).fit(DIGITS.images[::2], labels[::2])
    confidence = model.predict_proba(DIGITS.images[1::2]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(DIGITS.images[1::2], labels[1::2]), abs=0.08)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (16, 16), (1, 500)])
def test_classes_may_differ_in_brightness_alone(shape):
    labels = np.arange(120) % 2
    pictures = np.random.default_rng(0).normal(6 * labels[:, None, None], 1, (120, *shape))
    assert (
        ImageClassifier().fit(pictures[:60], labels[:60]).score(pictures[60:], labels[60:]) > 0.95
    )


def test_a_class_may_be_blank(seen):
    pictures = np.concatenate([seen.X, np.full_like(seen.X[:5], 255)])
    labels = np.append(seen.y, ["blank"] * 5)
    assert ImageClassifier().fit(pictures, labels).score(pictures, labels) == 1


def test_works_in_scikit_learn(seen, unseen):
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(np.negative), ImageClassifier()),
        {"imageclassifier__groups": [1, "auto"], "imageclassifier__levels": [[Level(5, 1)]]},
        cv=2,
    )
    assert (
        search.fit(seen.X[:, ::2, ::2] / 255, seen.y).score(unseen.X[:, ::2, ::2] / 255, unseen.y)
        > 0.9
    )
    features = make_pipeline(ImageClassifier(image_shape=(8, 8)), LogisticRegression(C=100))
    assert (
        features.fit(DIGITS.data[:300], DIGITS.target[:300]).score(DIGITS.data, DIGITS.target)
        > 0.85
    )


def test_clone_forgets_and_pickle_remembers(model, unseen):
    with pytest.raises(NotFittedError):
        clone(model).predict(unseen.X)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(unseen.X), model.predict_proba(unseen.X))


@pytest.mark.parametrize("order", ["shuffled", "class by class"])
def test_partial_fit_is_as_good_as_fit(order):
    X, y = DIGITS.images[::2], DIGITS.target[::2]
    model = ImageClassifier()
    for batch in np.array_split(np.arange(len(y)) if order == "shuffled" else np.argsort(-y), 10):
        model.partial_fit(X[batch], y[batch])
    assert model.classes_.tolist() == list(range(10))
    assert model.score(DIGITS.images[1::2], DIGITS.target[1::2]) > 0.975


def test_classes_may_be_announced_early(seen):
    known = seen.y != "L"
    model = ImageClassifier().partial_fit(seen.X[known], seen.y[known], classes=["R", "N", "L"])
    assert model.classes_.tolist() == ["L", "N", "R"]
    assert not model.predict_proba(seen.X)[:, 0].any()
    model.partial_fit(seen.X[:1], ["a longer name"]).partial_fit(seen.X[~known], seen.y[~known])
    assert model.classes_.tolist() == ["L", "N", "R", "a longer name"]
    assert model.score(seen.X[1:], seen.y[1:]) == 1


def test_an_announced_class_gets_no_probability_until_it_is_seen(seen):
    model = ImageClassifier()
    for label in "LR":
        model.partial_fit(seen.X[seen.y == label], seen.y[seen.y == label], classes=list("LNR"))
    assert not model.predict_proba(seen.X)[:, 1].any()
    assert model.score(seen.X[seen.y != "N"], seen.y[seen.y != "N"]) == 1


def test_a_failed_call_leaves_the_model_as_it_was(model, unseen):
    copy = pickle.loads(pickle.dumps(model))
    for learn in (copy.fit, copy.partial_fit):
        with pytest.raises(ValueError, match="NaN"):
            learn(unseen.X[:2] * np.nan, ["X", "Y"])
    np.testing.assert_array_equal(copy.predict_proba(unseen.X), model.predict_proba(unseen.X))


def test_the_model_does_not_grow_with_the_training_set(tmp_path):
    sizes = []
    for count in (300, 1797):
        model = ImageClassifier(pool=3, centred=False).fit(
            DIGITS.images[:count], DIGITS.target[:count]
        )
        model.save(tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < 1.03 * sizes[0]


X, Y = DIGITS.images[:20], DIGITS.target[:20]


@pytest.mark.parametrize(
    ("pictures", "labels", "settings", "cause"),
    [
        (X * np.nan, Y, {}, "NaN"),
        (X * 1e300, Y, {}, "infinity"),
        (X[:0], Y[:0], {}, "empty"),
        ([], [], {}, "shape"),
        (X[:, :0], Y, {}, "empty"),
        (X[0], Y[:8], {}, "image_shape"),
        (X[..., None, None], Y, {}, "shape"),
        (X.astype(str), Y, {}, "real numbers"),
        (X.astype(complex), Y, {}, "real numbers"),
        (X, Y[:5], {}, "one label for each of 20"),
        (X, None, {}, "requires y"),
        (X, Y * 0, {}, "one class"),
        (X, Y / 3, {}, "continuous"),
        (X, np.array(["a", None] * 10), {}, "missing"),
        (X, ["a", np.nan] * 10, {}, "missing"),
        (np.ones((96, 120, 3)), Y, {}, "one colour picture"),
        (np.ones((20, 8, 8, 4)), Y, {}, "width, 3"),
        (X * 0, Y, {}, "blank"),
        (X, Y, {"groups": 0}, "groups"),
        (X, Y, {"groups": 10**6}, "groups"),
        (X, Y, {"landmarks": 10**6}, "landmarks"),
        (X, Y, {"ridge": np.inf}, "finite"),
        (X, Y, {"retina": 5000}, "retina"),
        (X, Y, {"retina": 512, "pool": 1}, "pool them more"),
        (X, Y, {"levels": [(4, 4)]}, "list of htmrs.Level"),
        (X, Y, {"levels": [Level(4, shared=False, pool=2)]}, "cannot be pooled"),
        (X, Y, {"random_state": -1}, "random_state"),
    ],
)
def test_bad_training_input_names_its_cause(pictures, labels, settings, cause):
    with pytest.raises(ValueError, match=cause):
        ImageClassifier(**settings).fit(pictures, labels)


def test_bad_pictures_are_refused_by_a_trained_model(model, unseen):
    with pytest.raises(ValueError, match=r"\(96, 120\), got \(120, 96\)"):
        model.predict(unseen.X.transpose(0, 2, 1))
    spoiled = unseen.X.astype(np.float32)
    spoiled[-1, 50, 50] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.predict(spoiled)


def test_tuning_shares_levels_between_candidates():
    found = htmrs.tune(DIGITS.images[:200], DIGITS.target[:200], candidates=12)
    assert found.search.n_candidates_[0] == 12
    assert found.levels_trained < 12
    assert found.model.score(DIGITS.images[200:], DIGITS.target[200:]) > 0.88


def test_beliefs_come_as_a_table_on_request():
    digits = load_digits()
    model = ImageClassifier().set_output(transform="pandas")
    with pytest.raises(NotFittedError):
        model.get_feature_names_out()
    beliefs = model.fit_transform(digits.images[:40], digits.target[:40])
    assert beliefs.columns.tolist() == model.get_feature_names_out().tolist()
    assert model.transform(list(digits.images[:40])).equals(beliefs)


@pytest.mark.parametrize(("trained", "given"), [(255, 1), (1, 255)])
def test_photographs_on_another_scale_of_grey_are_refused(trained, given):
    digits = load_digits()
    photographs = digits.images[:40] / 16
    model = ImageClassifier(paper=False).fit(trained * photographs, digits.target[:40])
    assert len(model.predict(trained / 2 * photographs)) == 40
    with pytest.raises(ValueError, match="scale the pictures"):
        model.predict(given * photographs)
