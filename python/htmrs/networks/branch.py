"""What a branch of a signal network is to be."""

from dataclasses import dataclass, fields, replace
from typing import Literal, get_args

from htmrs._utils import checks

Sense = Literal["shape", "level", "swing", "raw", "wave", "slope", "bend", "envelope"]

DIFFERENCES: dict[Sense, int] = {"wave": 0, "slope": 1, "bend": 2, "envelope": 0}
"""The senses that learn motifs, and how many times each takes differences."""
PATCH_STEPS = 8
"""The steps in a patch of a branch that learns motifs."""
_MOTIF_SETTINGS = ("sense", "step", "cells", "groups", "random_groups", "relative")
# Empirical: each sense's motifs and shortest step, and the share of a signal that a patch may span.
_MOTIFS: dict[Sense, tuple[int, int]] = {
    "wave": (32, 1),
    "slope": (64, 1),
    "bend": (32, 1),
    "envelope": (32, 16),
}
_REACH = 0.6
# Many channels get fewer motifs, to keep the top node's input near this size.
_BELIEFS = 1 << 15


@dataclass(frozen=True)
class Branch:
    """A node that slides along each channel, and cells that pool its beliefs over time.

    Args:
        sense: What the node makes of a patch. "shape" learns coincidences and temporal groups,
            and counts a patch by how far it swings. "level" grades the patch's mean, and "swing"
            its spread. "raw" is an ablation that hands the samples straight to the top node.
            "wave", "slope", "bend" and "envelope" learn motifs in the signal, in its differences,
            in the differences of those, and in their size. They go together under a linear top
            node, and take only `step` (a power of two), `cells`, `groups`, `random_groups` and
            `relative`.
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
        relative: For motifs, whether each channel of each signal is first brought to a mean of 0
            and a spread of 1, so that its size and level do not count.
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
    relative: bool = False

    def __post_init__(self) -> None:
        checks.choice(self.sense, "sense", get_args(Sense))
        for check, names in (
            (checks.whole, ("field", "stride", "step", "cells", "groups", "coincidences")),
            (checks.number, ("quiet", "weight")),
            (checks.flag, ("mixed", "random_groups", "slope", "contrast", "relative")),
        ):
            vars(self).update({name: check(getattr(self, name), name) for name in names})
        if self.sense in ("shape", "swing") and self.field < 2:
            raise ValueError(f"a field of one step has no {self.sense}; give field=2 or more")
        if self.learns_motifs:
            for name, default in ((field.name, field.default) for field in fields(self)):
                if name not in _MOTIF_SETTINGS and getattr(self, name) != default:
                    raise ValueError(f"a branch that senses {self.sense} takes no {name}")
        elif self.relative:
            raise ValueError(f"a branch that senses {self.sense} cannot be relative")

    @property
    def learns_motifs(self) -> bool:
        return self.sense in DIFFERENCES


def motif_branches(like: Branch, channels: int, samples: int) -> list[Branch]:
    """Each sense of motifs at each time scale, an octave apart, otherwise `like` one."""
    steps = [1, *(2**i for i in range(1, 21) if (PATCH_STEPS - 1) * 2**i <= _REACH * samples)]
    nodes = [
        (sense, step, count)
        for step in steps
        for sense, (count, shortest) in _MOTIFS.items()
        if step >= shortest
    ]
    pools = 3 * (like.cells + (like.cells > 1))
    share = min(1, _BELIEFS / (channels * pools * sum(count for *_, count in nodes)))
    return [
        replace(like, sense=sense, step=step, groups=max(1, round(share * count)))
        for sense, step, count in nodes
    ]
