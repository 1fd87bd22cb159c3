"""Embeddings of one patient's beats, which lie close together where the beats are alike."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs import _core
from htmrs._utils import checks
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.features.extraction import extract_features
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import BEFORE, QRS, Strip, with_all_leads
from htmrs.ecg.features.waves import levelled
from htmrs.networks.branch import Branch

BRANCH = Branch("shape", field=6, cells=12)
"""Learns the patient's own QRS complexes, lead by lead, in more detail than a general model."""
LENGTH = 64
"""The numbers in an embedding. It and the settings here were chosen on training records."""

_WAVES = slice(BEFORE - 18, BEFORE + 20)
_BRANCH_WEIGHT = 0.7
# From each strip, this many beats of each class shape the embedding, so that rare ones count.
_QUOTA = 200
# In millivolts: far below any QRS complex, and far above but safe to square.
_FLAT, _HUGE = 1e-4, 1e9


@dataclass(frozen=True, eq=False)
class Embedder:
    """Joins a model's beliefs to those of the patient's branch, and keeps their main axes."""

    branch: _core.Branches
    axes: Floats

    @classmethod
    def learn(cls, model: BeatModel, strips: Sequence[Strip], plan: Branch = BRANCH) -> Self:
        """It needs no labels."""
        waves, general = [], []
        for beats in strips:
            percept = model.perceive(extract_features(beats), with_beliefs=True)
            labels = model.adapt(beats, percept).argmax(axis=1)
            by_class = (np.flatnonzero(labels == label) for label in np.unique(labels))
            chosen = np.concatenate([rows[:: len(rows) // _QUOTA + 1] for rows in by_class])
            waves.append(_waves(beats)[chosen])
            general.append(percept.beliefs[chosen])
        inputs = [np.concatenate(waves)]
        branch = _core.Branches.learn(json.dumps([asdict(plan)]), inputs, 0)
        joined = np.hstack([np.concatenate(general), _BRANCH_WEIGHT * branch.transform(inputs)])
        joined -= joined.mean(axis=0)
        return cls(branch, np.linalg.eigh(joined.T @ joined)[1][:, -LENGTH:].copy())

    def embed(
        self, beats: Strip, beliefs: Floats, wanted: NDArray[np.bool_] | slice = slice(None)
    ) -> Floats:
        """A row for each beat that is `wanted`, given what the model believes of them all."""
        patient = _BRANCH_WEIGHT * self.branch.transform([_waves(beats)[wanted]])
        embeddings: Floats = np.hstack([beliefs[wanted], patient]) @ self.axes
        return embeddings


def _waves(beats: Strip) -> Floats:
    """Each lead on the scale of its median QRS complex, with silent ones for those missing."""
    waves = levelled(np.nan_to_num(beats.segments).clip(-_HUGE, _HUGE))
    waves /= np.median(waves[..., QRS].std(axis=2), axis=0)[:, None] + _FLAT
    return checks.packed(with_all_leads(waves[..., _WAVES]), np.float32)
