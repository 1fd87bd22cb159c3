import errno
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits

import htmrs
from htmrs._utils import storage

STORED = Path(__file__).parents[1] / "stored"
DIGITS = load_digits()


def test_a_loaded_model_is_the_same_and_goes_on_learning(model, unseen, tmp_path):
    model.save(tmp_path / "first")
    loaded = htmrs.load(tmp_path / "first")
    assert type(loaded) is htmrs.ImageClassifier
    assert loaded.get_params() == model.get_params()
    assert loaded.design_ == model.design_
    for method in ("predict", "predict_proba", "is_novel", "reconstruct"):
        np.testing.assert_array_equal(
            getattr(loaded, method)(unseen.X), getattr(model, method)(unseen.X)
        )
    loaded.save(tmp_path / "second")
    assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()
    assert loaded.partial_fit(unseen.X, unseen.y).score(unseen.X, unseen.y) == 1


@pytest.mark.parametrize("labels", [None, [7, -3], [1.0, 2.0], [True, False], ["é", "<b>"]])
def test_labels_and_settings_come_back(labels, tmp_path):
    levels, sweeps = [htmrs.Level(4, shared=False), htmrs.Level(2)], htmrs.Sweep.translations(1)
    network = htmrs.Network(
        levels, sweeps=sweeps, retina=(12, 12), random_state=np.random.RandomState(0)
    )
    network.fit(DIGITS.images[:2], labels).save(tmp_path / "model")
    loaded = htmrs.load(tmp_path / "model")
    assert (loaded.levels, loaded.sweeps, loaded.retina) == (levels, sweeps, (12, 12))
    np.testing.assert_array_equal(
        loaded.transform(DIGITS.images[:9]), network.transform(DIGITS.images[:9])
    )
    if labels:
        np.testing.assert_array_equal(loaded.predict(DIGITS.images[:2]), labels, strict=True)


def test_a_file_of_format_version_1_still_opens():
    model = htmrs.load(STORED / "pictures-v1.htmrs")
    beats = htmrs.ecg.simulate_beats(20, "NV", random_state=5)
    pictures = htmrs.ecg.draw_beats(beats.windows)
    assert model.score(pictures, beats.labels) > 0.9
    assert model.partial_fit(pictures, beats.labels).reconstruct(pictures).shape == pictures.shape


def rewritten(source, target, change):
    """A copy of a model with `change(settings, arrays)` applied and a checksum that matches."""
    header, arrays = storage._read(source)
    change(header["model"]["settings"], arrays)
    storage.save(
        target, header["model"]["kind"], storage.State(header["model"]["settings"], arrays)
    )
    return target


WHOLE = (STORED / "pictures-v1.htmrs").read_bytes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not an htmrs model"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(100), "not an htmrs model"),
        (lambda: WHOLE()[:-100], "truncated"),
        (lambda: WHOLE()[:-1] + bytes([WHOLE()[-1] ^ 1]), "checksum"),
        (lambda: WHOLE().replace(b'version\\": 1', b'version\\": 9'), "upgrade htmrs"),
        (lambda: safetensors.numpy.save({"weights": np.zeros(3)}), "not an htmrs model"),
        (lambda: safetensors.numpy.save({}, {"htmrs": json.dumps([])}), "damaged"),
    ],
)
def test_a_bad_file_names_its_cause(content, cause, tmp_path):
    (tmp_path / "bad").write_bytes(content())
    with pytest.raises(ValueError, match=cause):
        htmrs.load(tmp_path / "bad")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_contents_that_make_no_sense_never_panic(tmp_path, data):
    def spoil(settings, arrays):
        if data.draw(st.booleans()):
            name = data.draw(st.sampled_from(sorted(arrays)))
            array = arrays[name]
            arrays[name] = data.draw(
                st.sampled_from(
                    [array[1:], array[:0], array + 200, array * 0, array.astype(np.int8)]
                )
            )
            return
        holder, key = settings, data.draw(st.sampled_from(["hierarchy", "top", "classes", "shape"]))
        while isinstance(holder[key], dict | list):
            holder = holder[key]
            key = data.draw(
                st.sampled_from(sorted(holder) if isinstance(holder, dict) else range(len(holder)))
            )
        holder[key] = data.draw(st.sampled_from([0, 1, -1, 1000, 2**40, 2**63, 1e300, None, "x"]))

    file = rewritten(STORED / "pictures-v1.htmrs", tmp_path / "spoiled", spoil)
    pictures = htmrs.ecg.draw_beats(htmrs.ecg.simulate_beats(1, random_state=0).windows)
    try:
        model = htmrs.load(file)
        results = model.predict(pictures), model.reconstruct(pictures)
    except ValueError:
        return
    assert [len(result) for result in results] == [4, 4]


def test_a_failed_save_keeps_the_old_file(model, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left.*model"):
        model.save(tmp_path / "model")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
