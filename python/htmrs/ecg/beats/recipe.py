"""The settings with which a beat model is made, chosen by cross-validation over whole records."""

from dataclasses import dataclass

from htmrs.ecg.beats.augmentation import Chances
from htmrs.ecg.features.names import CONTEXT, FIRST_RELEASE, RECURRENCE, FeatureNames
from htmrs.networks.branch import Branch
from htmrs.networks.top import Top

_TOP, _CHANCES = Top(landmarks=512, sharpness=2.2, ridge=0.3), Chances()


@dataclass(frozen=True)
class Recipe:
    """The defaults suit patients that the model has never seen.

    Attributes:
        branches: The branches of the network.
        features: The names of the features that each branch sees.
        augmentations: The most augmented copies of each strip.
        quota: The most beats with one symbol that are taken from such a copy. Normal beats get
            three times as many.
        original_quota: The same for the strip as it was recorded.
        excerpt_quota: The same for a short recording that is cut from each copy.
        timing: Whether the default model's timing network has a say between N and S.
        prior: How far classes get back their natural frequency, from 0 to 1.
    """

    branches: tuple[Branch, ...] = (
        Branch("shape", field=8, stride=2, cells=5, mixed=True, quiet=0.1),
        Branch("shape", field=8, stride=2, cells=7, mixed=True, quiet=0.1),
        Branch("shape", field=6, step=4, cells=3, mixed=True, quiet=0.5, weight=0.7),
        Branch("level", groups=6, weight=2.8),
        Branch("level", groups=6, weight=1.8),
        Branch("level", groups=6, weight=2.1),
    )
    features: FeatureNames = (*FIRST_RELEASE[:-1], CONTEXT + RECURRENCE)
    top: Top = _TOP
    chances: Chances = _CHANCES
    augmentations: int = 36
    quota: int = 16
    original_quota: int = 150
    excerpt_quota: int = 6
    timing: bool = True
    prior: float = 0.45


KNOWN_PATIENTS = Recipe(
    top=Top(landmarks=1536, sharpness=4.0, ridge=0.03),
    chances=Chances.never(),
    augmentations=2,
    quota=60,
    original_quota=400,
    excerpt_quota=0,
    timing=False,
    prior=0,
)
"""For further beats of the very patients that were learned, where detail pays."""
