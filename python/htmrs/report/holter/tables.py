"""The tables: by the hour, and of every episode."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from htmrs.ecg.rhythm.episodes import Episodes, Seconds
from htmrs.ecg.rhythm.findings import clock_time
from htmrs.report.document import Block, Columns, Heading, Note, Table
from htmrs.report.holter.statements import ECTOPY
from htmrs.report.holter.study import Study
from htmrs.report.holter.trends import rate_ranges
from htmrs.report.holter.wording import DAY, HOUR, column_percent, counted, length, number, titled

MOST_ROWS = 4000
"""Of episodes, in all. They fill about twenty pages."""
_COLUMNS, _FEWEST_ROWS, _ROWS_A_COLUMN = 3, 4, 28
# Up to each duration: a row's seconds, and the heading.
_PERIODS = (
    (2 * HOUR, 300, "Every five minutes"),
    (3 * DAY, HOUR, "By the hour"),
    (np.inf, DAY, "By the day"),
)


def by_period(study: Study) -> Iterator[Block]:
    findings, beats, clock = study.findings, study.beats, study.clock
    step, heading = next(period[1:] for period in _PERIODS if findings.duration <= period[0])
    # Rows begin on the hour, or at midnight. A last few moments join the row before.
    inner = np.arange(step - (clock.offset or 0) % step, findings.duration - step / 20, step)
    edges = np.concatenate([[0], inner, [findings.duration]])
    if not len(inner):
        return
    readable = np.diff(edges) - np.diff(findings.unreadable.seconds_before(edges))

    def counts(times: Seconds) -> Iterable[str]:
        return map(number, np.diff(times.searchsorted(edges)))

    def shares(rhythm: str) -> Iterable[str]:
        return map(column_percent, findings.seconds_in(rhythm, edges) / readable.clip(1e-3))

    lowest, highest = rate_ranges(findings.rate_windows(), edges)
    columns: dict[str, Iterable[str]] = {
        "From": map(clock, edges[:-1]),
        "Readable": map(column_percent, readable / np.diff(edges)),
        "Beats": counts(beats.times),
        "Lowest": map(number, lowest),
        "Mean": map(number, findings.rates(edges)),
        "Highest": map(number, highest),
        **{
            f"{x} beats": counts(beats.times[beats.labels == x])
            for x in ECTOPY
            if x in beats.classes
        },
        **{name.upper(): counts(findings.episodes[name].start) for name in ("vt", "svt")},
        "Pauses": counts(findings.pauses.start),
        "AF": shares("af"),
    }
    if len(findings.episodes["paced"]):
        columns["Paced"] = shares("paced")
    yield Heading(heading)
    yield Note("Rates are beats a minute. VT, SVT and pauses count in the row where they begin.")
    yield Table(list(columns), list(zip(*columns.values(), strict=True)))


def episode_lists(study: Study) -> Iterator[Block]:
    kinds = {}
    for name, found in study.findings.episodes.items():
        if name != "sinus":
            kinds[titled(name)] = found
        if name == "vt":
            kinds |= {"Pauses": study.findings.pauses, "Bradycardia": study.findings.bradycardia}
    most = _fair_share([len(found) for found in kinds.values()])
    for title, found in kinds.items():
        if not len(found):
            continue
        yield Heading(f"{title}: {counted(len(found), 'episode')}, {length(found.seconds.sum())}")
        if len(found) > most:
            yield Note(f"The {most:,} longest are listed. In Python, ecg.Findings has them all.")
            found = found.longest(most)
        yield from _folded(_episode_table(study, found[found.start.argsort()]))


def _fair_share(counts: list[int]) -> int:
    """The most rows that each kind may have, so that rare kinds are listed whole."""
    totals = np.minimum.outer(np.arange(MOST_ROWS + 1), counts).sum(axis=1)
    return int(totals.searchsorted(MOST_ROWS, "right")) - 1


def _episode_table(study: Study, found: Episodes) -> Table:
    spelled = "{:.1f} s".format if found.seconds.max() < 100 else clock_time
    columns = {"From": map(study.clock, found.start), "Length": map(spelled, found.seconds)}
    if found.beats.any():
        columns |= {"Beats": map(number, found.beats), "Rate": map(number, found.rate)}
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _folded(table: Table) -> Iterator[Columns]:
    """A narrow table in columns, at most a third of a page at a time."""
    columns = _COLUMNS * math.ceil(len(table.rows) / (_COLUMNS * _ROWS_A_COLUMN))
    each = max(math.ceil(len(table.rows) / columns), _FEWEST_ROWS)
    for first in range(0, len(table.rows), _COLUMNS * each):
        rows = table.rows[first : first + _COLUMNS * each]
        parts = [rows[each * column : each * (column + 1)] for column in range(_COLUMNS)]
        yield Columns([[Table(table.header, part, ruled=False)] if part else [] for part in parts])
