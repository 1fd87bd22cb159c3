import pickle

import numpy as np
import pytest
from htm.advanced.algorithms.connections import Connections as ArrayConnections
from htm.advanced.support import numpy_helpers
from htm.bindings.algorithms import Connections, SpatialPooler, TemporalMemory
from htm.bindings.math import Random
from htm.bindings.sdr import SDR


def active(*sources):
    sdr = SDR(1000)
    sdr.sparse = sources
    return sdr


def permanences(connections, segment):
    return {
        connections.presynapticCellForSynapse(y): round(connections.permanenceForSynapse(y), 5)
        for y in connections.synapsesForSegment(segment)
    }


@pytest.fixture
def connections():
    made = Connections(10, 0.5, False)
    assert made.createSegment(4, 1) == 0
    made.createSynapse(0, 1, 0.6)
    made.createSynapse(0, presynaticCell=2, permanence=0.05)
    return made


def test_activity_counts_connected_synapses_and_all(connections):
    connected, potential = connections.computeActivityFull(active(1, 2), False)
    assert (connected.tolist(), potential.tolist(), connected.dtype) == ([1], [2], np.uint16)
    assert connections.computeActivity(active(2), True).tolist() == [0]
    assert connections.connectedThreshold == pytest.approx(0.499999, abs=1e-9)
    with pytest.raises(TypeError):
        connections.computeActivity(active(2), learn=True)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0.1, 0.1, True), {1: 0.7}),
        ((0.1, 0.1, True, 1), {1: 0.7}),
        ((0.1, 0.1, False, 9), {1: 0.7, 2: 0}),
        ((-0.2, -2), {1: 0.4, 2: 1}),
    ],
)
def test_adapting(connections, arguments, expected):
    connections.adaptSegment(0, active(1), *arguments)
    assert permanences(connections, 0) == expected


def test_pruning_removes_a_thin_segment_and_its_number_comes_again(connections):
    connections.adaptSegment(0, active(1), 0.1, 0.1, True, 2)
    assert (connections.numSegments(), connections.segmentFlatListLength()) == (0, 1)
    assert connections.synapsesForPresynapticCell(1) == []
    assert connections.createSegment(7, 1) == 0
    assert connections.computeActivityFull(active(1), False)[1].tolist() == [0]


def test_synapses_by_hand(connections):
    far = connections.createSynapse(0, 999, 0.3)
    assert connections.createSynapse(0, 999, 0.2) == far == connections.createSynapse(0, 999, 0.25)
    assert (connections.permanenceForSynapse(far), connections.numSynapses()) == (
        np.float32(0.3),
        3,
    )
    connections.updateSynapsePermanence(far, 7)
    connections.destroySynapse(*connections.synapsesForPresynapticCell(1))
    assert permanences(connections, 0) == {2: 0.05, 999: 1}


def test_weak_synapses_give_way_to_growth(connections):
    connections.growSynapses(0, [1, 7, 7, 8, 9], 0.2, Random(1), 2)
    assert connections.numSynapses(0) == 4
    connections.growSynapses(0, [20, 21, 22], 0.3, Random(1), maxSynapsesPerSegment=4)
    assert permanences(connections, 0) == {1: 0.6, 20: 0.3, 21: 0.3, 22: 0.3}
    connections.growSynapses(0, np.arange(100), 0.3, Random(1))
    assert connections.presynapticCellsForSegment(0) == list(range(100))


def test_a_full_cell_loses_its_weakest_segment(connections):
    weak = connections.createSegment(4, 2)
    connections.createSynapse(weak, 5, 0.1)
    assert (connections.getSegment(4, 1), connections.idxOnCellForSegment(weak)) == (weak, 1)
    connections.createSegment(4, 2)
    assert [connections.numSynapses(s) for s in connections.segmentsForCell(4)] == [2, 0]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda c: c.createSegment(4),
        lambda c: c.createSegment(4, 0),
        lambda c: c.createSegment(10, 1),
        lambda c: c.createSynapse(1, 1, 0.5),
        lambda c: c.createSynapse(0, 1, np.nan),
        lambda c: c.growSynapses(0, [3, 2**25], 0.5, Random(1), 0, 1),
        lambda c: c.getSegment(4, 1),
        lambda _: TemporalMemory([4]).connections.createSegment(0, 1),
    ],
)
def test_a_mistake_changes_nothing(connections, mistake):
    before = connections.save()
    with pytest.raises(RuntimeError):
        mistake(connections)
    assert connections.save() == before


def test_saved_bytes_make_a_new_object(connections):
    memory, pooler = TemporalMemory([8], 2), SpatialPooler([8], [8])
    for seed in (1, 2):
        memory.compute(SDR(8).randomize(0.5, seed))
    for own in (connections, memory.connections, pooler.connections):
        source = own.presynapticCellsForSegment(0)[0]
        for twin in (Connections.load(own.save()), pickle.loads(pickle.dumps(own))):
            assert permanences(twin, 0) == permanences(own, 0)
            assert twin.getSegment(own.cellForSegment(0), own.idxOnCellForSegment(0)) == 0
            assert own.synapsesForSegment(0)[0] in twin.synapsesForPresynapticCell(source)


def test_arrays_of_segments():
    connections, segments = ArrayConnections(6, 0.5, False), np.arange(3)
    for cell in (5, 3, 5):
        connections.createSynapse(connections.createSegment(cell, 9), cell, 0.5)
    assert connections.mapSegmentsToCells(segments).tolist() == [5, 3, 5]
    assert connections.getSegmentCounts(np.array([3, 4, 5])).tolist() == [1, 0, 2]
    assert connections.sortSegmentsByCell(segments).tolist() == [1, 0, 2]
    assert connections.filterSegmentsByCell(segments, np.array([5])).tolist() == [0, 2]
    assert connections.filterSegmentsByCell(np.empty(0), np.empty(0)).tolist() == []
    assert connections.computeActiveSegments(active(5), 1).tolist() == [0, 2]


def test_numpy_helpers():
    assert numpy_helpers.getAllCellsInColumns(np.array([3, 0]), 2).tolist() == [6, 7, 0, 1]
    values, keys = np.uint16([1, 6, 6, 3, 2]), np.array([7, 7, 7, 2, 2])
    assert numpy_helpers.argmaxMulti(values, keys).tolist() == [3, 1]
    assert numpy_helpers.argmaxMulti(values[:0], keys[:0]).tolist() == []
    a, b, compare = np.array([1, 2, 3]), np.array([2, 3, 4]), numpy_helpers.setCompare
    assert compare(a, b).tolist() == [2, 3]
    assert list(map(list, compare(a, b, leftMinusRight=True))) == [[2, 3], [1]]
    assert list(map(list, compare(a, b, rightMinusLeft=True))) == [[2, 3], [4]]
    assert compare(a, b, aKey=np.array([9, 9, 4])).tolist() == [3]
