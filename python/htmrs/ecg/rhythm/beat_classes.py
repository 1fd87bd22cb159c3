"""A model's own labels, as the five standard classes that rhythms are defined by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.io.reference import AAMI


@dataclass(frozen=True, eq=False)
class BeatClasses:
    labels: tuple[str, ...]
    aami: NDArray[np.str_]
    """For each label N, S, V, F or Q."""

    @classmethod
    def of(cls, labels: Sequence[str], by_symbol: Mapping[str, str]) -> Self:
        """A label that joins several classes, such as "abnormal", defines no rhythm: it is N."""
        learned = [{AAMI.get(s, "N") for s in by_symbol if by_symbol[s] == x} for x in labels]
        aami = [
            label if label in found else min(found) if len(found) == 1 else "N"
            for label, found in zip(labels, learned, strict=True)
        ]
        return cls(tuple(labels), np.array(aami))

    def share(self, probabilities: Floats, aami: str) -> Floats:
        """Each beat's probability of being in any of the classes named, such as "VF"."""
        shares: Floats = probabilities @ np.isin(self.aami, list(aami)).astype(np.float32)
        return shares

    def weighed(
        self, probabilities: Floats, aami: str, against: str, gain: NDArray[np.floating]
    ) -> Floats:
        """`probabilities` with the odds of one class `against` another times each beat's `gain`."""
        beats, weighed = np.flatnonzero(gain != 1), probabilities.copy()
        rows, gains = probabilities[beats], gain[beats]
        ours, theirs = self.share(rows, aami), self.share(rows, against)
        scale = (ours + theirs) / (ours * gains + theirs).clip(1e-30)
        rows[:, self.aami == aami] *= (scale * gains)[:, None]
        rows[:, self.aami == against] *= scale[:, None]
        weighed[beats] = rows.clip(max=1)
        return weighed

    def moved(self, probabilities: Floats, source: str, target: str, part: Floats) -> Floats:
        """`probabilities` with each beat's `part` of the `source` classes given to the `target`.

        Nothing moves if the model has no label for the target.
        """
        sources, targets = np.isin(self.aami, list(source)), np.flatnonzero(self.aami == target)
        beats = np.flatnonzero(part)
        if not len(targets) or not len(beats):
            return probabilities
        rows = probabilities[beats]
        taken = rows * sources * part[beats, None]
        rows -= taken
        rows[np.arange(len(rows)), targets[rows[:, targets].argmax(axis=1)]] += taken.sum(axis=1)
        changed = probabilities.copy()
        changed[beats] = rows
        return changed
