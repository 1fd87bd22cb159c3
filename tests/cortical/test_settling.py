"""An input that stops changing stops surprising."""

import numpy as np
import pytest

from htmrs.cortical import SDR, Region, ScalarEncoder, TemporalMemory


def assert_settled(model, pattern):
    cells = model.active_cells
    assert not model.run([pattern] * 30).any()
    assert model.active_cells == cells


@pytest.mark.parametrize(("permanence", "bursts"), [(0.21, 5), (0.5, 2)])
def test_a_new_memory_settles_with_one_segment_a_column(permanence, bursts):
    memory, columns = TemporalMemory(initial_permanence=permanence), SDR.random(2048, 40, 1)
    assert memory.run([columns] * 10).tolist() == [1] * bursts + [0] * (10 - bursts)
    assert_settled(memory, columns)
    assert memory.segment_count == 40


@pytest.mark.parametrize("keep", [True, False])
def test_a_column_that_stays_active_keeps_its_winner(keep):
    memory = TemporalMemory(keep_winners=keep)
    memory.step(SDR(2048, range(40)))
    before = memory.winner_cells
    memory.step(SDR(2048, range(35, 75)))
    assert (memory.winner_cells.overlap(before) == 5) == keep


@pytest.mark.parametrize("seed", range(0, 50, 10))
def test_one_flat_stretch_after_another(seed):
    memory, first, second = TemporalMemory(100), SDR.random(100, 20, seed), SDR.random(100, 20, 1)
    memory.run([first] * 10 + [second] * 10)
    assert_settled(memory, second)


@pytest.mark.parametrize("seed", range(0, 50, 10))
def test_a_flat_stretch_after_a_learned_sequence(seed):
    memory, sequence = TemporalMemory(), [SDR.random(2048, 40, seed + i) for i in range(10)]
    memory.run(sequence * 30 + sequence[:4] + [sequence[4]] * 15)
    segments = memory.segment_count
    assert_settled(memory, sequence[4])
    assert memory.segment_count == segments


def test_a_region_settles_when_its_sensor_goes_idle():
    encoder = ScalarEncoder(-1, 1)
    region = Region(encoder.size)
    region.run(encoder.encode_many(np.append(np.sin(np.arange(500) / 5), [0.3] * 30)))
    assert_settled(region, encoder.encode(0.3))
