"""The report on a labelled recording."""

from collections.abc import Iterator

import numpy as np

from htmrs.ecg.annotation import MEANINGS
from htmrs.ecg.recording import Recording
from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.ecg.rhythm.findings import Findings, clock_time
from htmrs.report import families
from htmrs.report.ecg_figures import STRIP_SECONDS, plot_family, plot_strip, plot_trends
from htmrs.report.page import render

_MOST_ROWS, _MOST_LEADS, _MOST_LABELS = 5, 2, 8


def recording_report(
    recording: Recording, findings: Findings, title: str, credit: str = "", given: int = 0
) -> str:
    """One self-contained HTML page. Of the file's header it shows only the rate and the leads.

    `given` is the number of beats that were labelled in a review.
    """
    beats, counts = findings.annotation, findings.annotation.counts
    commonest = sorted(filter(counts.__getitem__, counts), key=lambda label: -counts[label])
    labels = [label for label in beats.classes if label in commonest[:_MOST_LABELS]]
    leads = _leads_to_show(recording)
    minutes = findings.rates(np.arange(0, findings.duration + 1e-6, 60))
    minutes = minutes[~np.isnan(minutes)]
    last_start = max(findings.duration - STRIP_SECONDS, 0)
    starts = {
        caption: float(np.clip(np.floor(time - STRIP_SECONDS / 2), 0, last_start))
        for caption, time in _examples(findings, labels)
    }
    return render(
        "recording.html",
        title=title,
        credit=credit,
        given=given,
        recording=recording,
        findings=findings,
        clock=clock_time,
        meanings=MEANINGS if set(beats.classes) <= set(MEANINGS) else {},
        extremes=(minutes.min(), minutes.max()) if len(minutes) > 1 else None,
        trends=plot_trends(findings),
        rows=_rows,
        most_rows=_MOST_ROWS,
        examined=families.MOST_BEATS,
        families=[
            (family, plot_family(family, leads))
            for label in labels
            for family in families.find_families(recording, beats, label)
        ],
        strips=[
            (f"{caption}, from {clock_time(start)}", plot_strip(recording, findings, start, leads))
            for caption, start in starts.items()
        ],
    )


def _leads_to_show(recording: Recording) -> list[int]:
    """Lead II and V1 show rhythm best; without them, the first leads stand in."""
    names = [name.casefold() for name in recording.leads or [""] * recording.n_leads]
    order = sorted(range(len(names)), key=lambda lead: names[lead] not in ("ii", "mlii", "v1"))
    return sorted(order[:_MOST_LEADS])


def _examples(findings: Findings, labels: list[str]) -> Iterator[tuple[str, float]]:
    """What each strip shows, and the time at its middle."""
    beats = findings.annotation
    for label in labels:
        of_class = np.flatnonzero(beats.labels == label)
        # The surest beat would flatter the model, so this one is of middling certainty.
        ranked = of_class[np.argsort(beats.probabilities[of_class].max(axis=1), kind="stable")]
        yield f"A typical {label} beat", beats.times[ranked[len(ranked) // 2]]
    kinds = {f"run of {label} beats": runs for label, runs in findings.runs.items()}
    kinds |= {"pause": findings.pauses, "irregular stretch": findings.irregular}
    for kind, episodes in kinds.items():
        for start, seconds in zip(*_spans(episodes.longest(1)), strict=True):
            yield f"The longest {kind}", start + min(seconds, STRIP_SECONDS - 2) / 2
    for start in findings.unreadable.longest(1).start:
        yield "The start of the longest unreadable stretch", start + 2


def _spans(episodes: Episodes) -> tuple[list[float], list[float]]:
    return episodes.start.tolist(), episodes.seconds.tolist()


def _rows(episodes: Episodes) -> list[tuple[str, str]]:
    """The longest episodes: when each starts, and how long it lasts."""
    spans = zip(*_spans(episodes.longest(_MOST_ROWS)), strict=True)
    return [
        (clock_time(start), f"{seconds:.1f} s" if seconds < 60 else clock_time(seconds))
        for start, seconds in spans
    ]
