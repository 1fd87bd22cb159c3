"""A beat model that has learned one patient."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

from htmrs import _core
from htmrs._utils import storage
from htmrs._utils.files import StrPath
from htmrs.ecg.beats.adapter import Adapter
from htmrs.ecg.beats.embedding import Embedder
from htmrs.ecg.beats.model import BeatModel, Percept
from htmrs.ecg.features.extraction import Features
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip
from htmrs.networks import parts


@dataclass(frozen=True, eq=False, repr=False)
class AdaptedModel(BeatModel):
    """A general model, with what each review of one patient taught it. It suits no one else.

    `Review.model` gives one, and it serves wherever a `BeatModel` does.
    """

    _reviews: tuple[tuple[Embedder, Adapter], ...]
    adapted_to: tuple[str, ...] = ()
    """A hash of the signal of each recording that was reviewed. Files of 0.1.0 have none."""

    @classmethod
    def of(
        cls, model: BeatModel, *reviews: tuple[Embedder, Adapter], to: Iterable[str] = ()
    ) -> Self:
        general = {field.name: getattr(model, field.name) for field in fields(BeatModel)}
        earlier = model._reviews if isinstance(model, AdaptedModel) else ()
        taught = (review for review in reviews if len(review[1].landmarks))
        hashes = {*to, *(model.adapted_to if isinstance(model, AdaptedModel) else ())}
        return cls(**general, _reviews=(*earlier, *taught), adapted_to=tuple(sorted(hashes)))

    def __repr__(self) -> str:
        return f"AdaptedModel(classes={self.classes}, reviews={len(self._reviews)})"

    def perceive(self, features: Features, with_beliefs: bool = True) -> Percept:
        return super().perceive(features, with_beliefs)

    def adapt(self, strip: Strip, percept: Percept) -> Floats:
        probabilities, beliefs = percept
        for embedder, adapter in self._reviews:
            probabilities = adapter.applied(embedder.embed(strip, beliefs), probabilities)
        return probabilities

    def save(self, path: StrPath) -> None:
        storage.save(path, "AdaptedModel", self._state())

    def _state(self) -> storage.State:
        state = super()._state()
        state.settings["reviews"] = len(self._reviews)
        state.settings["adapted_to"] = list(self.adapted_to)
        for number, (embedder, adapter) in enumerate(self._reviews):
            branch = parts.store(**{f"patient{number}": embedder.branch})
            arrays = {"axes": embedder.axes, **vars(adapter)}
            state.settings.update(branch.settings)
            state.arrays.update(branch.arrays)
            state.arrays.update({f"review{number}.{name}": array for name, array in arrays.items()})
        return state

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        general, reviews = BeatModel._from_state(state), []
        for number in range(state.settings["reviews"]):
            axes, landmarks, weights = (
                state.arrays[f"review{number}.{name}"] for name in ("axes", "landmarks", "weights")
            )
            fitting = landmarks.shape[1:] == axes.shape[1:] and axes.ndim == 2
            if not fitting or weights.shape != (len(landmarks), len(general.classes)):
                raise ValueError("its landmarks do not fit its embeddings and classes")
            branch = _core.Branches.restore(parts.stored(state, f"patient{number}"))
            reviews.append((Embedder(branch, axes), Adapter(landmarks, weights)))
        return cls.of(general, *reviews, to=map(str, state.settings.get("adapted_to", ())))
