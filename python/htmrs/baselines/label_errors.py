"""How far sequences of labels are from the true ones."""

from collections.abc import Hashable, Sequence

Labels = Sequence[Hashable]


def label_error_rate(truth: Sequence[Labels], transcribed: Sequence[Labels]) -> float:
    """The insertions, deletions and substitutions that `transcribed` needs, for each true label."""
    if len(truth) != len(transcribed):
        raise ValueError(f"expected {len(transcribed)} true lists of labels, got {len(truth)}")
    if not (count := sum(map(len, truth))):
        raise ValueError("expected at least one true label")
    return sum(map(_edit_distance, truth, transcribed)) / count


def _edit_distance(first: Labels, second: Labels) -> int:
    above = list(range(len(second) + 1))
    for done, one in enumerate(first, 1):
        row = [done]
        for place, other in enumerate(second):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + int(one != other)))
        above = row
    return above[-1]
