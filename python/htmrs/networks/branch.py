"""What a branch of a signal network is to be."""

from dataclasses import dataclass, replace
from typing import Literal

from htmrs._utils import checks

Sense = Literal["shape", "level", "swing", "raw"]

# Empirical: the steps in a patch, the samples in a step at each time scale, and the grades.
_FIELD, _STEPS, _GRADES = 8, (1, 2, 5, 12), 8
# Many channels get fewer cells, to keep the top node's input near this size.
_BELIEFS = 16_384
# A signal this long has patches enough for counts of many groups to mean something. Empirical.
_LONG = 128


@dataclass(frozen=True)
class Branch:
    """A node that slides along each channel, and cells that pool its beliefs over time.

    Args:
        sense: What the node makes of a patch. "shape" learns coincidences and temporal groups,
            and counts a patch by how far it swings. "level" grades the patch's mean, and "swing"
            its spread. "raw" is an ablation that hands the samples straight to the top node.
        field: Steps in a patch.
        stride: Steps from one patch to the next.
        step: Samples that are averaged into one step, to see slower waves.
        cells: Stretches of time over which beliefs are pooled. 1 ignores when things happen.
        groups: The most temporal groups, or the number of grades.
        coincidences: The most coincidences in a node that senses shape.
        mixed: Whether all channels feed the same cells, so that their order does not matter.
        quiet: The swing, relative to the usual one, at which a cell is half blank.
        weight: The branch's say in the top node, relative to the others'.
        random_groups: An ablation: deal the coincidences into groups at random.
        slope: Whether the node sees the change from each step to the next, so that slow waves do
            not drown fast ones.
        contrast: Whether the top node gets each belief's departure from its usual value, so that
            rare groups count as much as common ones. It suits long signals in one cell.
    """

    sense: Sense = "shape"
    field: int = 1
    stride: int = 1
    step: int = 1
    cells: int = 1
    groups: int = 15
    coincidences: int = 48
    mixed: bool = False
    quiet: float = 0.3
    weight: float = 1.0
    random_groups: bool = False
    slope: bool = False
    contrast: bool = False

    def __post_init__(self) -> None:
        checks.choice(self.sense, "sense", ("shape", "level", "swing", "raw"))
        for check, names in (
            (checks.whole, ("field", "stride", "step", "cells", "groups", "coincidences")),
            (checks.number, ("quiet", "weight")),
            (checks.flag, ("mixed", "random_groups", "slope", "contrast")),
        ):
            vars(self).update({name: check(getattr(self, name), name) for name in names})
        if self.sense in ("shape", "swing") and self.field < 2:
            raise ValueError(f"a field of one step has no {self.sense}; give field=2 or more")


def usual_branches(channels: int, samples: int, cells: int) -> tuple[Branch, ...]:
    """Shape and swing at each time scale that fits, and level, in at most `cells` cells."""
    steps = [step for step in _STEPS if samples >= 2 * _FIELD * step] or [1] * (samples >= _FIELD)
    beliefs = channels * (len(steps) * (Branch.groups + 1 + _GRADES) + _GRADES)
    cells = min(cells, max(1, _BELIEFS // beliefs))
    branches = [Branch("level", cells=min(cells, samples), groups=_GRADES)]
    for step in steps:
        places = (samples // step - _FIELD) // 2 + 1
        shape = Branch("shape", _FIELD, 2, step, min(cells, places), weight=2 / len(steps))
        branches += [shape, replace(shape, sense="swing", groups=_GRADES, weight=1 / len(steps))]
    return tuple(branches)


def texture_branches(channels: int, samples: int) -> tuple[Branch, ...]:
    """Many shapes of the slope, and its swing, an octave apart and pooled over all time.

    There are none for short signals, or for too many channels. The sizes were chosen on a part of
    the Bonn EEG data; see docs/results.md.
    """
    if samples < _LONG:
        return ()
    # Steps beyond 8 are for signals that are sampled fast, and so are long.
    steps = [2**i for i in range(9) if samples // 2**i >= (64 if i < 4 else 512)]
    depth = min(max(16, samples // 32), 128, _BELIEFS // (channels * len(steps)) - _GRADES)
    if depth < 16:
        return ()
    shape = Branch("shape", 16, 2, groups=depth - 1, coincidences=4 * depth, slope=True)
    swing = Branch("swing", _FIELD, 2, groups=_GRADES, weight=0.4, slope=True)
    return tuple(replace(b, step=step, contrast=True) for step in steps for b in (shape, swing))
