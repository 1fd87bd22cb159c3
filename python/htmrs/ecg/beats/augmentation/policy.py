"""Which changes a variation has, and those to the way in which it was recorded."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from htmrs.ecg.beats.augmentation import atrial, sinus, ventricular
from htmrs.ecg.beats.augmentation.augmented_strip import Draft, heights
from htmrs.ecg.beats.augmentation.donor_pool import Stock
from htmrs.ecg.features.neighbours import Floats
from htmrs.ecg.features.segments import Strip

# With fewer normal beats than this, a strip's rhythm is left alone.
_ENOUGH = 50


@dataclass(frozen=True)
class Chances:
    """How often a variation of a strip has each change, where no earlier one rules it out."""

    other_leads: float = 0.6
    one_lead: float = 0.3
    noise: float = 0.2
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
        """Only gains, sizes and pace vary."""
        return cls(*[0.0] * len(fields(cls)))


def vary(
    beats: Strip,
    symbols: NDArray[np.str_],
    chances: Chances,
    stock: Stock,
    random: np.random.Generator,
) -> tuple[Strip, NDArray[np.str_]]:
    """A strip as it might have been, and its symbols. The given strip's arrays are overwritten."""
    draft = Draft(beats.windows, beats.intervals, symbols.copy(), random)
    if draft.leads > 1 and random.random() < chances.other_leads:
        _turn_leads(draft)
    if random.random() < chances.one_lead:
        draft.windows = draft.windows[:, [random.integers(draft.leads)]]
    draft.intervals *= random.lognormal(0, 0.12)
    draft.windows[draft.of("V")] *= random.lognormal(0, 0.25, (draft.leads, 1))
    if len(draft.calm()) > _ENOUGH:
        usual, former = draft.usual_beat(), draft.intervals.copy()
        _change_rhythm(draft, chances, stock)
        draft.move_neighbours(usual, former)
    if random.random() < chances.noise:
        _add_noise(draft, stock.noise)
    return Strip(draft.windows, draft.intervals), draft.symbols


def _change_rhythm(draft: Draft, chances: Chances, stock: Stock) -> None:
    draw, steady = draft.random.random, draft.is_steady()

    def borrowed() -> Floats:
        return stock.ventricular[int(draw() * len(stock.ventricular))]

    if stock.ventricular and draw() < chances.ventricular_tachycardia:
        return ventricular.add_tachycardia(draft, borrowed())
    if steady and draw() < chances.atrial_tachycardia:
        return atrial.add_tachycardia(draft)
    if steady and draw() < chances.sick_sinus:
        return atrial.outrun_the_sinus(draft)
    if steady and draw() < chances.sinus_tachycardia:
        sinus.exert(draft)
    if stock.ventricular and draw() < chances.broad_beats:
        ventricular.broaden(draft, borrowed())
    if steady and draw() < chances.sinus_arrhythmia:
        sinus.sway(draft)
    if steady and draw() < chances.blocked_beats:
        sinus.block(draft)
    if draw() < chances.fibrillation:
        atrial.fibrillate(draft)
    elif steady and draw() < chances.atrial_runs:
        atrial.add_runs(draft)
    elif steady and draw() < chances.atrial_beats:
        atrial.add_beats(draft)
    for _ in range(3 if stock.ventricular and draw() < chances.ventricular_beats else 0):
        ventricular.add_beats(draft, borrowed())
    if len(draft.of("V")) and draw() < chances.fusion_beats:
        ventricular.add_fusion_beats(draft)
    return None


def _turn_leads(draft: Draft) -> None:
    """Leads that look at the heart from other angles, as sums of the two recorded."""
    angles, sizes = draft.random.uniform(0, np.pi, 2), heights(draft.windows)
    mixes = np.stack([np.cos(angles), np.sin(angles)], axis=1) * sizes.mean() / sizes
    draft.windows = mixes.astype(np.float32) @ draft.windows


def _add_noise(draft: Draft, noise: Floats) -> None:
    levels = heights(draft.windows) * draft.random.lognormal(-1.4, 0.6, draft.leads)
    starts = draft.random.integers(len(noise), size=draft.leads)
    draft.windows += levels[:, None] * noise[(starts + np.arange(len(draft))[:, None]) % len(noise)]
