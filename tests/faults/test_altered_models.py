"""Model files with a valid checksum over contents that make no sense."""

import copy
import json
from contextlib import suppress
from functools import partial

import pytest
from fuzzing import (
    PLAIN,
    SPOILERS,
    STORED,
    call,
    faults,
    places,
    replaced,
    sample,
    tolerating_errors,
    usual_calls,
)

import htmrs
from htmrs._utils import storage


def attempt(file, calls, altered, case):
    """Load `file` with one thing changed. It is refused as a ValueError, or its model is safe."""
    header, arrays = storage._read(file)
    settings, (place, change) = header["model"]["settings"], case
    if isinstance(place, str):
        arrays[place] = SPOILERS[change](arrays[place])
    else:
        settings = replaced(settings, place, lambda _: change)
    storage.save(altered, header["model"]["kind"], storage.State(settings, arrays))
    try:
        model = htmrs.load(altered)
    except ValueError:
        return
    for name, arguments in calls * 2:
        tolerating_errors(call, model, name, arguments)
    tolerating_errors(copy.deepcopy, model)


@pytest.mark.parametrize("file", STORED, ids=lambda file: file.stem)
def test_an_altered_file_is_refused_or_harmless(file, tmp_path, monkeypatch):
    header, arrays = storage._read(file)
    cases = [(place, value) for place in places(header["model"]["settings"]) for value in PLAIN]
    cases += [(name, spoiler) for name in arrays for spoiler in SPOILERS]
    calls = usual_calls(htmrs.load(file))
    assert any(arguments for _, arguments in calls)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    assert not faults(sample(cases, 60), partial(attempt, file, calls, tmp_path / "altered"))


def test_altered_bytes_are_refused_or_change_nothing(tmp_path):
    def attempt(case):
        file, place, byte = case
        content = bytearray(file.read_bytes())
        content[place:] = b"" if byte is None else bytes([byte]) + content[place + 1 :]
        (tmp_path / "altered").write_bytes(content)
        with suppress(ValueError):
            htmrs.load(tmp_path / "altered")
            assert storage._read(tmp_path / "altered")[0] == storage._read(file)[0]

    cases = []
    for file in STORED:
        header = 8 + int.from_bytes(file.read_bytes()[:8], "little")
        cases += [(file, at, byte) for at in range(header) for byte in (None, 0, 255, *b'9"-')]
    assert not faults(sample(cases, 1000), attempt)


def claiming(name, **changes):
    """The kind and state of a stored file, with `changes` to every setting of those names."""
    header, arrays = storage._read(STORED[0].with_name(f"{name}.htmrs"))
    settings = header["model"]["settings"]
    for place in [own for own in places(settings) if own[-1] in changes]:
        settings = replaced(settings, place, lambda _, place=place: changes[place[-1]])
    return header["model"]["kind"], storage.State(settings, arrays)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cortical-pooler", {"column_shape": [4000, 4000]}),
        ("cortical-region", {"input_shape": [30_000], "column_shape": [30_000]}),
        ("cortical-hierarchy", {"cells_per_column": 2**20}),
        ("compat-memory", {"column_dimensions": [2**31, 8]}),
    ],
)
def test_a_small_file_that_claims_gigabytes_is_refused_without_them(name, changes, tmp_path):
    kind, state = claiming(name, **changes)
    if "regions" in state.settings:
        state.settings["regions"] *= 10
    storage.save(tmp_path / "model", kind, state)

    def attempt(file):
        with pytest.raises(ValueError, match="model"):
            htmrs.load(file)

    assert not faults([tmp_path / "model"], attempt, megabytes=50)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cortical-memory", {"columns": 2**20, "cells_per_column": 32}),
        ("cortical-memory", {"external_inputs": 2**24}),
        ("cortical-region", {"input_shape": [2**24], "cells_per_column": 2**20}),
        ("cortical-connections", {"cells": 2**25}),
    ],
)
def test_cells_and_inputs_that_are_not_used_take_no_memory(name, changes, tmp_path):
    storage.save(tmp_path / "model", *claiming(name, **changes))
    assert not faults([tmp_path / "model"], lambda file: copy.copy(htmrs.load(file)), megabytes=50)


@pytest.mark.parametrize(
    ("length", "tensor"),
    [
        (2**62, {}),
        (None, {"dtype": "F32", "shape": [2**40], "data_offsets": [0, 2**42]}),
        (None, {"dtype": "F32", "shape": [2**62, 2**62, 0], "data_offsets": [0, 0]}),
        (None, {"dtype": "F32", "shape": [2**40, 0], "data_offsets": [0, 0]}),
        (None, {"dtype": "BF16", "shape": [0], "data_offsets": [0, 0]}),
    ],
)
def test_an_absurd_header_is_refused(length, tensor, tmp_path):
    own = json.dumps(storage._read(STORED[0])[0])
    header = json.dumps({"__metadata__": {"htmrs": own}, "array": tensor}).encode()
    (tmp_path / "model").write_bytes((length or len(header)).to_bytes(8, "little") + header)
    with pytest.raises(ValueError, match="model"):
        htmrs.load(tmp_path / "model")
