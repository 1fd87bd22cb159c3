"""Telling which model made a result."""

from weakref import WeakKeyDictionary

from htmrs._utils import storage
from htmrs.ecg.annotation import ModelIdentity
from htmrs.ecg.beats.adapted import AdaptedModel
from htmrs.ecg.beats.model import BeatModel, default_model
from htmrs.ecg.io.journal import fingerprint
from htmrs.ecg.recording import Recording

# Hashing a model takes longer than labelling a strip.
_HASHES: WeakKeyDictionary[BeatModel, str] = WeakKeyDictionary()


def model_hash(model: BeatModel) -> str:
    """The checksum that the model's file has, or would have if it were saved now."""
    if model not in _HASHES:
        kind = "AdaptedModel" if isinstance(model, AdaptedModel) else "BeatModel"
        _HASHES[model] = storage.checksum(kind, model._state())
    return _HASHES[model]


def identify(model: BeatModel, recording: Recording | None = None) -> ModelIdentity:
    """What a result on `recording` says of the `model` that made it."""
    digest = model_hash(model)
    if not isinstance(model, AdaptedModel):
        return ModelIdentity(
            "built-in" if digest == model_hash(default_model()) else "trained", digest
        )
    if recording is None or not model.adapted_to:
        return ModelIdentity("adapted", digest)
    return ModelIdentity("adapted", digest, fingerprint(recording) in model.adapted_to)
