"""The augmentation policy: which changes a strip gets, among them other leads and noise."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.augmentation import artefact, atrial, sinus, ventricular
from htmrs.ecg.beats.augmentation.augmented_strip import AugmentedStrip, heights
from htmrs.ecg.beats.augmentation.donor_pool import DonorPool
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip

# With fewer normal beats than this, a strip's rhythm is left alone.
_ENOUGH = 50


@dataclass(frozen=True)
class Chances:
    """How often an augmented strip has each change, where no earlier one rules it out.

    They were chosen on training records.
    """

    other_leads: float = 0.6
    one_lead: float = 0.3
    noise: float = 0.2
    artefact: float = 0.18
    ventricular_tachycardia: float = 0.12
    atrial_tachycardia: float = 0.15
    sick_sinus: float = 0.2
    sinus_tachycardia: float = 0.15
    broad_beats: float = 0.1
    sinus_arrhythmia: float = 0.15
    blocked_beats: float = 0.1
    fibrillation: float = 0.32
    atrial_runs: float = 0.15
    atrial_beats: float = 0.6
    ventricular_beats: float = 0.5
    fusion_beats: float = 0.3

    @classmethod
    def never(cls) -> Self:
        """Only gains, sizes and heart rate vary."""
        return cls(*[0.0] * len(fields(cls)))


def augment(
    beats: Strip,
    symbols: NDArray[np.str_],
    chances: Chances,
    donors: DonorPool,
    random: np.random.Generator,
) -> tuple[Strip, NDArray[np.str_]]:
    """A strip as it might have been, and its symbols. The given strip's arrays are overwritten."""
    strip = AugmentedStrip(beats.segments, beats.rr, symbols.copy(), random)
    if strip.leads > 1 and random.random() < chances.other_leads:
        _turn_leads(strip)
    if random.random() < chances.one_lead:
        strip.segments = strip.segments[:, [random.integers(strip.leads)]]
    strip.rr *= random.lognormal(0, 0.12)
    strip.segments[strip.of("V")] *= random.lognormal(0, 0.25, (strip.leads, 1))
    if len(strip.calm()) > _ENOUGH:
        template, former = strip.template(), strip.rr.copy()
        _change_rhythm(strip, chances, donors)
        strip.move_neighbours(template, former)
        if random.random() < chances.artefact:
            artefact.add_bursts(strip, donors.noise)
    if random.random() < chances.noise:
        artefact.add_noise(strip, donors.noise)
    return Strip(strip.segments, strip.rr), strip.symbols


def _change_rhythm(strip: AugmentedStrip, chances: Chances, donors: DonorPool) -> None:
    draw, steady = strip.random.random, strip.is_steady()

    def borrowed() -> Floats:
        return donors.ventricular[int(draw() * len(donors.ventricular))]

    if donors.ventricular and draw() < chances.ventricular_tachycardia:
        return ventricular.add_tachycardia(strip, borrowed())
    if steady and draw() < chances.atrial_tachycardia:
        return atrial.add_tachycardia(strip)
    if steady and draw() < chances.sick_sinus:
        return atrial.outrun_the_sinus(strip)
    if steady and draw() < chances.sinus_tachycardia:
        sinus.exert(strip)
    if donors.ventricular and draw() < chances.broad_beats:
        ventricular.broaden(strip, borrowed())
    if steady and draw() < chances.sinus_arrhythmia:
        sinus.sway(strip)
    if steady and draw() < chances.blocked_beats:
        sinus.block(strip)
    if draw() < chances.fibrillation:
        atrial.fibrillate(strip)
    elif steady and draw() < chances.atrial_runs:
        atrial.add_runs(strip)
    elif steady and draw() < chances.atrial_beats:
        atrial.add_beats(strip)
    for _ in range(3 if donors.ventricular and draw() < chances.ventricular_beats else 0):
        ventricular.add_beats(strip, borrowed())
    if len(strip.of("V")) and draw() < chances.fusion_beats:
        ventricular.add_fusion_beats(strip)
    return None


def _turn_leads(strip: AugmentedStrip) -> None:
    """Leads that look at the heart from other angles, as sums of the two recorded."""
    angles, sizes = strip.random.uniform(0, np.pi, 2), heights(strip.segments)
    mixes = np.stack([np.cos(angles), np.sin(angles)], axis=1) * sizes.mean() / sizes
    strip.segments = mixes.astype(np.float32) @ strip.segments
