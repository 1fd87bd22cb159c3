"""Model files: safetensors with a format version and a checksum. Loading one runs no code."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from htmrs._utils.files import StrPath, write_atomically

T = TypeVar("T")

FORMAT_VERSION = 1
# A limit on memory, since a file is read whole.
MAX_FILE_BYTES = 4 << 30

# The classes that a file may name. Each has a class method `_from_state(state)`.
_KINDS = {
    "AdaptedModel": "htmrs.ecg.beats.adapted:AdaptedModel",
    "AtrialModel": "htmrs.ecg.rhythm.atrial:AtrialModel",
    "BeatModel": "htmrs.ecg.beats.model:BeatModel",
    "ImageClassifier": "htmrs.networks.image.classifier:ImageClassifier",
    "Network": "htmrs.networks.image.network:Network",
    "OriginModel": "htmrs.ecg.rhythm.origin.model:OriginModel",
    "SequenceMemory": "htmrs.networks.sequence_memory:SequenceMemory",
    "SignalClassifier": "htmrs.networks.signal.classifier:SignalClassifier",
    "StreamNetwork": "htmrs.networks.stream:StreamNetwork",
    "TraceModel": "htmrs.ecg.rhythm.arrests.model:TraceModel",
    "compat.Classifier": "htmrs.compat.classifier:Classifier",
    "compat.Connections": "htmrs.compat.connections:Connections",
    "compat.DateEncoder": "htmrs.compat.encoders:DateEncoder",
    "compat.Predictor": "htmrs.compat.classifier:Predictor",
    "compat.RDSE": "htmrs.compat.encoders:RDSE",
    "compat.Random": "htmrs.compat.random:Random",
    "compat.ScalarEncoder": "htmrs.compat.encoders:ScalarEncoder",
    "compat.SpatialPooler": "htmrs.compat.pooler:SpatialPooler",
    "compat.TemporalMemory": "htmrs.compat.memory:TemporalMemory",
    "compat.date.DateEncoder": "htmrs.compat.date:DateEncoder",
    "cortical.AnomalyDetector": "htmrs.cortical:AnomalyDetector",
    "cortical.AnomalyLikelihood": "htmrs.cortical:AnomalyLikelihood",
    "cortical.CategoryEncoder": "htmrs.cortical:CategoryEncoder",
    "cortical.Classifier": "htmrs.cortical:Classifier",
    "cortical.Concatenation": "htmrs.cortical:Concatenation",
    "cortical.Connections": "htmrs.cortical:Connections",
    "cortical.CoordinateEncoder": "htmrs.cortical:CoordinateEncoder",
    "cortical.DateEncoder": "htmrs.cortical:DateEncoder",
    "cortical.GridCellEncoder": "htmrs.cortical:GridCellEncoder",
    "cortical.Hierarchy": "htmrs.cortical:Hierarchy",
    "cortical.PairedLikelihood": "htmrs.cortical:PairedLikelihood",
    "cortical.Predictor": "htmrs.cortical:Predictor",
    "cortical.RandomDistributedEncoder": "htmrs.cortical:RandomDistributedEncoder",
    "cortical.Region": "htmrs.cortical:Region",
    "cortical.ScalarEncoder": "htmrs.cortical:ScalarEncoder",
    "cortical.SpatialPooler": "htmrs.cortical:SpatialPooler",
    "cortical.TemporalMemory": "htmrs.cortical:TemporalMemory",
}


@dataclass(frozen=True)
class State:
    """All that a model is: settings that JSON can hold, and named arrays."""

    settings: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    @classmethod
    def joined(cls, parts: Mapping[str, "State"]) -> "State":
        """Several models as one, each under its name."""
        arrays = {
            f"{name}.{key}": array
            for name, part in parts.items()
            for key, array in part.arrays.items()
        }
        return cls({name: part.settings for name, part in parts.items()}, arrays)

    def array(self, name: str, shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
        """An array that must have this shape and type, and finite values."""
        found = self.arrays[name]
        if found.shape != shape or found.dtype != dtype or not np.isfinite(found).all():
            raise ValueError(f"{name} must be finite, of {np.dtype(dtype)}, and shaped {shape}")
        return found

    def part(self, name: str) -> "State":
        """The settings under `name`, and the arrays after `name` and a dot."""
        keys = (key for key in self.arrays if key.startswith(f"{name}."))
        return State(self.settings[name], {key[len(name) + 1 :]: self.arrays[key] for key in keys})


def save(path: StrPath, kind: str, state: State) -> None:
    """Write a model of one of the known kinds, atomically."""
    arrays = {name: np.ascontiguousarray(array) for name, array in state.arrays.items()}
    model = {"kind": kind, "settings": state.settings}
    header = {"format_version": FORMAT_VERSION, "sha256": checksum(kind, state), "model": model}
    # One key, because safetensors writes several in an order that changes from run to run.
    write_atomically(path, safetensors.numpy.save(arrays, metadata={"htmrs": json.dumps(header)}))


def load(path: StrPath) -> Any:
    """Open a model that its `save` method wrote.

    Raises ValueError for a file that is foreign, damaged or from a later release.
    """
    return load_kind(path, *_KINDS)


def load_kind(path: StrPath, *kinds: str) -> Any:
    """Like `load`, but refuses a model of any other kind."""
    return load_as(path, {kind: partial(_build, _KINDS[kind]) for kind in kinds})


def load_as(path: StrPath, builders: Mapping[str, Callable[[State], T]]) -> T:
    """Like `load`, for the kinds of model that `builders` can make."""
    file = Path(path)
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"{path} is not an htmrs model: expected a file of at most 4 GiB")
    try:
        return _restore(*_read(file), builders)
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is not an htmrs model, or is truncated ({error})") from None
    except (LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged: its contents make no model ({error!r})") from None
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None


def _read(file: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    with safetensors.safe_open(file, framework="numpy") as tensors:
        header = (tensors.metadata() or {}).get("htmrs")
        if header is None:
            raise ValueError("it is a safetensors file, but not an htmrs model")
        names = tensors.keys()
        return json.loads(header), {name: tensors.get_tensor(name) for name in names}


def _restore(
    header: dict[str, Any],
    arrays: dict[str, NDArray[Any]],
    builders: Mapping[str, Callable[[State], T]],
) -> T:
    if header["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {header['format_version']} and this release reads version "
            f"{FORMAT_VERSION}; upgrade htmrs"
        )
    model = header["model"]
    state = State(model["settings"], arrays)
    if header["sha256"] != checksum(model["kind"], state):
        raise ValueError("it is damaged: its checksum does not match")
    if model["kind"] not in _KINDS:
        raise ValueError(f"this release has no model of the kind {model['kind']!r}; upgrade htmrs")
    if model["kind"] not in builders:
        raise ValueError(f"expected a {' or '.join(builders)}, got a {model['kind']}")
    return builders[model["kind"]](state)


def _build(home: str, state: State) -> Any:
    return resolve_name(home)._from_state(state)


def checksum(kind: str, state: State) -> str:
    """A hash of all that a model's file holds."""
    digest = hashlib.sha256(json.dumps({"kind": kind, "settings": state.settings}).encode())
    for name in sorted(state.arrays):
        array = np.ascontiguousarray(state.arrays[name])
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
