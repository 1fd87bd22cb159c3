import pickle
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from htm.algorithms import ANMode, Classifier, Predictor, SpatialPooler, TemporalMemory
from htm.algorithms.anomaly import Anomaly
from htm.algorithms.anomaly_likelihood import AnomalyLikelihood
from htm.bindings import encoders
from htm.bindings.math import Random
from htm.bindings.sdr import SDR
from htm.encoders.date import DateEncoder

STORED = Path(__file__).parents[1] / "stored"


def pattern(seed, dimensions=(8, 8), sparsity=0.25):
    return SDR(dimensions).randomize(sparsity, seed + 1)


def pooler():
    return SpatialPooler([8, 8], [6, 6], 2, localAreaDensity=0.2, boostStrength=2)


def memory(**settings):
    return TemporalMemory([8, 8], 4, 8, minThreshold=6, maxNewSynapseCount=10, **settings)


def pool(model, step):
    columns = SDR([6, 6])
    return model.compute(pattern(step % 5), True, columns).tolist(), columns


def remember(model, step):
    model.compute(pattern(step % 3))
    return model.anomaly, model.getWinnerCells(), model.getPredictiveCells()


def trained(build, step):
    model = build()
    for number in range(30):
        step(model, number)
    return model


def test_the_default_poolers_activate_two_percent():
    columns = SDR(2048)
    overlaps = SpatialPooler([1000], [2048], 1000, 0.5, True).compute(
        pattern(0, 1000), True, columns
    )
    assert (columns.getSum(), overlaps.dtype) == (40, np.uint16)
    assert overlaps[columns.sparse].min() >= np.delete(overlaps, columns.sparse).max()
    columns = SDR([64, 64])
    SpatialPooler().compute(pattern(0, (32, 32)), True, columns)
    assert columns.getSparsity() == pytest.approx(0.02, abs=0.004)


@pytest.mark.parametrize(
    ("inputs", "columns", "radius", "wrap", "winners", "inhibition_radius"),
    [
        ([1000], [2048], 16, True, 49, 53),
        ([1000], [2048], 16, False, 53, 27),
        ([25, 40], [32, 64], 5, True, 48, 12),
    ],
)
def test_local_inhibition_is_htm_cores(inputs, columns, radius, wrap, winners, inhibition_radius):
    model, output, counts = SpatialPooler(inputs, columns, radius, wrapAround=wrap), SDR(2048), []
    for seed in range(100):
        model.compute(pattern(seed, inputs, 0.04), False, output)
        counts.append(output.getSum())
    assert np.mean(counts) == pytest.approx(winners, abs=2)
    assert model.getInhibitionRadius() == pytest.approx(inhibition_radius, abs=1)


def test_the_pooler_gives_both_sdrs_its_dimensions():
    given, columns = pattern(0, 100), SDR(64)
    SpatialPooler([10, 10], [8, 8]).compute(given, True, columns)
    assert (given, columns.dimensions) == (pattern(0, (10, 10)), [8, 8])
    assert given.dense.shape == (10, 10)


SETTINGS = {
    "PotentialRadius PotentialPct GlobalInhibition WrapAround": (5, 0.3, True, False),
    "NumActiveColumnsPerInhArea LocalAreaDensity StimulusThreshold InhibitionRadius": (
        3,
        0.1,
        2,
        4,
    ),
    "DutyCyclePeriod BoostStrength IterationNum IterationLearnNum": (9, 1.5, 7, 6),
    "SpVerbosity UpdatePeriod MinPctOverlapDutyCycles": (1, 11, 0.25),
    "SynPermActiveInc SynPermInactiveDec SynPermBelowStimulusInc": (0.2, 0.3, 0.4),
}


@pytest.mark.parametrize("names", SETTINGS)
def test_pooler_settings_come_back(names):
    model = pooler()
    for name, value in zip(names.split(), SETTINGS[names], strict=True):
        getattr(model, f"set{name}")(value)
        assert getattr(pickle.loads(pickle.dumps(model)), f"get{name}")() == value


@pytest.mark.parametrize(
    "name", ["BoostFactors", "OverlapDutyCycles", "ActiveDutyCycles", "MinOverlapDutyCycles"]
)
def test_pooler_arrays_go_through_the_callers(name):
    model, given, got = pooler(), np.linspace(0, 1, 36, dtype=np.float32), np.zeros(36, np.float32)
    getattr(model, f"set{name}")(given)
    getattr(model, f"get{name}")(got)
    assert np.array_equal(got, given)
    with pytest.raises(ValueError, match="32-bit"):
        getattr(model, f"get{name}")(np.zeros(36))


def test_permanences_set_by_hand_drive_the_pooler():
    model, counts = pooler(), np.zeros(36, np.uint32)
    potential, permanences = np.zeros(64, np.uint32), np.zeros(64, np.float32)
    potential[:3], permanences[:3] = 1, [0.05, 0.1, 0.9]
    model.setPotential(7, potential)
    model.setPermanence(7, permanences)
    model.getConnectedCounts(counts)
    assert model.getPermanence(7, permanences, 0.5) == permanences.tolist()
    overlaps = model.compute(pattern(0, sparsity=1), False, SDR([6, 6]))
    view = model.connections
    assert (
        counts[7]
        == overlaps[7]
        == model.getBoostedOverlaps()[7]
        == view.numConnectedSynapses(7)
        == 2
    )
    assert np.flatnonzero(permanences).tolist() == [2]
    assert list(map(view.presynapticCellForSynapse, view.synapsesForSegment(7))) == [0, 1, 2]


def test_the_memory_predicts_straight_after_compute():
    assert memory().anomaly == -1
    model = trained(memory, remember)
    cells = model.getPredictiveCells()
    assert cells.dimensions == [8, 8, 4]
    assert Anomaly.calculateRawAnomaly(pattern(0), model.cellsToColumns(cells)) == 0
    view = model.connections
    assert set(map(view.cellForSegment, model.getActiveSegments())) == set(cells.sparse)
    assert set(model.getActiveSegments()) <= set(model.getMatchingSegments())
    model.compute(SDR([8, 8]))
    assert model.anomaly == 0


def test_connections_add_up():
    model = trained(memory, remember)
    view, fresh = model.connections, model.createSegment(5)
    segments = [s for cell in range(view.numCells()) for s in view.segmentsForCell(cell)]
    synapses = {y: s for s in segments for y in view.synapsesForSegment(s)}
    assert (len(segments), len(synapses)) == (view.numSegments(), view.numSynapses())
    assert all(view.segmentForSynapse(y) == s for y, s in synapses.items())
    assert all(0 < view.permanenceForSynapse(y) <= 1 for y in synapses)
    assert (view.cellForSegment(fresh), view.numSynapses(fresh)) == (5, 0)
    assert (model.columnForCell(9), model.cellsForColumn(2)) == (2, [8, 9, 10, 11])


def test_external_inputs_predict_through_either_call():
    whole, halves = (memory(externalPredictiveInputs=64) for _ in range(2))
    for step in range(12):
        cue, columns = pattern(step % 2 + 9, 64), pattern(step % 2)
        for model in (whole, halves):
            model.reset()
            assert model.getPredictiveCells().getSum() == 0
        whole.compute(columns, True, cue, cue)
        halves.activateDendrites(True, cue, cue)
        halves.activateCells(columns)
    assert whole.anomaly == 0
    assert whole.writeToString() == halves.writeToString()


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda: memory().compute(SDR(63)), RuntimeError),
        (lambda: memory().compute([1, 2]), TypeError),
        (lambda: memory().compute(pattern(0), True, SDR(5), SDR(5)), RuntimeError),
        (lambda: memory().columnForCell(256), RuntimeError),
        (lambda: memory().connections.numSynapses(-1), TypeError),
        (lambda: memory().connections.permanenceForSynapse(0), RuntimeError),
        (lambda: memory(initialPermanence=2), RuntimeError),
        (lambda: pooler().compute(pattern(0), True, SDR(35)), RuntimeError),
        (lambda: pooler().getPotential(36, np.zeros(64, np.uint32)), RuntimeError),
        (lambda: SpatialPooler(localAreaDensity=0.1, numActiveColumnsPerInhArea=4), RuntimeError),
        (lambda: Classifier().learn(pattern(0), 2**31), RuntimeError),
        (lambda: Classifier().learn(pattern(0), -1), TypeError),
        (lambda: trained(lambda: Predictor([1]), predict).learn(3, pattern(0), 0), RuntimeError),
        (lambda: memory().loadFromString(pooler().writeToString()), RuntimeError),
        (lambda: memory().loadFromFile(__file__), RuntimeError),
        (lambda: memory().saveToFile(STORED / "absent" / "memory"), RuntimeError),
        (lambda: pooler().getPermanence(0, np.zeros(64, np.uint32)), ValueError),
        (lambda: pooler().getBoostFactors(np.zeros(36, np.int32)), ValueError),
    ],
)
def test_mistakes_raise_what_programs_expect(mistake, error):
    with pytest.raises(error):
        mistake()


def predict(model, step):
    model.learn(step, pattern(step % 3), step % 3)
    return model.infer(pattern(0))


def classify(model, step):
    model.learn(pattern(step % 3), [step % 3, 4])
    return model.infer(pattern(1))


def test_classifier_and_predictor():
    assert Classifier().infer(pattern(0)) == []
    assert Predictor([1, 2]).infer(pattern(0)) == {1: [], 2: []}
    shares = trained(lambda: Classifier(0.1), classify).infer(pattern(1))
    assert shares == pytest.approx([0, 0.5, 0, 0, 0.5], abs=0.1)
    ahead = trained(lambda: Predictor([1, 2], 0.1), predict).infer(pattern(0))
    assert {steps: np.argmax(shares) for steps, shares in ahead.items()} == {1: 1, 2: 2}


def test_both_forms_of_likelihood_wait_for_a_baseline():
    scores = np.random.default_rng(0).uniform(0, 0.1, 600)
    scores[5:8] = scores[-5:] = 1
    by_period, by_window = AnomalyLikelihood(200), AnomalyLikelihood(200)
    likelihoods = [by_window.anomalyProbability(None, score) for score in scores]
    for logs in (
        list(map(by_period.compute, scores)),
        list(map(by_window.computeLogLikelihood, likelihoods)),
    ):
        assert max(logs[:-5]) < 0.5 < max(logs[-5:])


def encode(model, step):
    return model.encode(step / 7)


def encode_date(model, step):
    return model.encode(datetime(2021, 1, 1, step % 24))


SAVEABLE = {
    "pooler": (pooler, pool),
    "memory": (
        lambda: memory(predictedSegmentDecrement=0.02, anomalyMode=ANMode.LIKELIHOOD),
        remember,
    ),
    "connections": (lambda: trained(memory, remember).connections, lambda view, _: str(view)),
    "classifier": (Classifier, classify),
    "predictor": (lambda: Predictor([1, 2]), predict),
    "random": (lambda: Random(3), lambda random, _: random.getReal64()),
    "rdse": (lambda: encoders.RDSE(encoders.RDSE_Parameters(400, 0.05, radius=2, seed=3)), encode),
    "scalar": (
        lambda: encoders.ScalarEncoder(
            encoders.ScalarEncoderParameters(0, 9, activeBits=3, size=40)
        ),
        encode,
    ),
    "bindings-date": (
        lambda: encoders.DateEncoder(encoders.DateEncoderParameters(timeOfDay_width=3)),
        encode_date,
    ),
    "date": (lambda: DateEncoder(dayOfWeek=7), encode_date),
}


@pytest.mark.parametrize("name", SAVEABLE)
def test_every_way_of_saving_continues_bit_for_bit(name, tmp_path):
    build, step = SAVEABLE[name]
    model = trained(build, step)
    formats = range(4) if name == "random" else ("BINARY", "PORTABLE", "JSON", "XML")
    twins = [pickle.loads(pickle.dumps(model)), *(type(model)() for _ in range(5))]
    twins[1].loadFromString(model.writeToString())
    for twin, fmt in zip(twins[2:], formats, strict=True):
        model.saveToFile(str(tmp_path / "model"), fmt)
        twin.loadFromFile(str(tmp_path / "model"), fmt)
    expected = [step(model, number) for number in range(30, 60)]
    for twin in twins:
        assert [step(twin, number) for number in range(30, 60)] == expected
        assert str(twin) == str(model)


# These are the settings that 0.1.0 did not have, as they were then.
FIRST_RELEASE = {
    '"keep_winners": true': '"keep_winners": false',
    '"shuffle_ties": false': '"shuffle_ties": true',
    '"wrap_spans": false': '"wrap_spans": true',
    '"distinct_neighbours": true': '"distinct_neighbours": false',
}


def as_first_released(model):
    text = model.writeToString()
    for now, then in FIRST_RELEASE.items():
        text = text.replace(now, then)
    model.loadFromString(text)
    return model


@pytest.mark.parametrize("name", SAVEABLE)
def test_files_from_the_first_release_continue_bit_for_bit(name):
    build, step = SAVEABLE[name]
    model = as_first_released(build())
    if name == "pooler":
        model.setGlobalInhibition(True)
        model.setGlobalInhibition(False)
    elif name == "connections":
        model = trained(lambda: as_first_released(memory()), remember).connections
    model, stored = trained(lambda: model, step), type(model)()
    stored.loadFromFile(STORED / f"compat-{name}.htmrs")
    assert [step(stored, n) for n in range(30, 60)] == [step(model, n) for n in range(30, 60)]


def test_random_numbers_its_formats(tmp_path):
    Random(1).saveToFile(name=tmp_path / "random", fmt=2)
    with pytest.raises(TypeError):
        Random(1).saveToFile(tmp_path / "random", "JSON")


@pytest.mark.parametrize("name", ["pooler", "memory"])
def test_held_connections_show_the_loaded_model(name):
    saved = trained(*SAVEABLE[name])
    model = type(saved)([4], [4]) if name == "pooler" else type(saved)([4])
    view = model.connections
    model.loadFromString(saved.writeToString())
    assert view.numSynapses() == saved.connections.numSynapses()


def test_numpy_booleans_are_classes():
    classifier = Classifier(0.1)
    classifier.learn(pattern(0), np.float64(3) > 2)
    assert np.argmax(classifier.infer(pattern(0))) == 1


def test_the_likelihood_takes_computed_periods():
    likelihood = AnomalyLikelihood(2.0, 2.0, 10.0, 1.0)
    assert [likelihood.anomalyProbability(0, x) > 0.99 for x in (0, 0, 0, 0, 1)][3:] == [0, 1]


def test_the_anomaly_mode_prints_by_name(capsys):
    memory().printParameters()
    assert "anomalyMode = ANMode.RAW" in capsys.readouterr().out
