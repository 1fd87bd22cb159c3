"""The cards of the first page."""

from collections.abc import Iterator

from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.ecg.rhythm.findings import BRADYCARDIA_RATE, BRADYCARDIA_SECONDS, RATE_SECONDS
from htmrs.report.document import Block, Columns, Facts, Tone
from htmrs.report.holter import statements
from htmrs.report.holter.statements import described, longest_of, tone_of
from htmrs.report.holter.study import Study
from htmrs.report.holter.wording import counted, length, per_minute, percent, titled

Row = tuple[str, str, str]


def overview(study: Study) -> Iterator[Block]:
    """Rhythms on the left, in order of danger. Rate and ectopy on the right."""
    episodes = study.findings.episodes
    rare = {
        name: [_runs(study, name)] * bool(len(episodes[name])) for name in ("vf", "idioventricular")
    }
    rhythms = [*rare["vf"], _runs(study, "vt"), _pauses(study), _af(study), _runs(study, "svt")]
    rhythms += [*rare["idioventricular"], _bradycardia(study)]
    yield Columns(
        [rhythms, [_analysed(study), _heart_rate(study), *_ectopy(study), _pacing(study)]]
    )


def _card(title: str, rows: list[Row], tone: Tone) -> Facts:
    return Facts(title, rows, tone) if rows else Facts(title, [("None", "", "")])


def _episode(study: Study, name: str, rhythm: str, episode: Episodes) -> Row:
    return name, described(rhythm, episode), study.clock(episode.start[0])


def _count(found: Episodes) -> Row:
    return "Episodes", f"{len(found):,} ({length(found.seconds.sum())} in all)", ""


def _analysed(study: Study) -> Facts:
    findings = study.findings
    readable = f"{length(findings.readable)} ({percent(findings.readable / findings.duration)})"
    rows = [("Analysed", length(findings.duration), ""), ("Readable", readable, "")]
    return Facts("Recording", [*rows, ("Beats", f"{len(study.beats):,}", "")])


def _heart_rate(study: Study) -> Facts:
    findings = study.findings
    rows = [("Mean", per_minute(findings.mean_rate), "")]
    if len(windows := findings.rate_windows()):
        lowest, highest = (
            (name, per_minute(window.rate[0]), study.clock(window.start[0]))
            for name, window in (("Lowest", windows.slowest()), ("Highest", windows.fastest()))
        )
        rows = [lowest, *rows, highest]
    return Facts(f"Heart rate, over {RATE_SECONDS} s", rows + _rate_in(study, "sinus", "In sinus"))


def _rate_in(study: Study, rhythm: str, name: str) -> list[Row]:
    found, rates = study.findings.episodes[rhythm], study.findings.rate_windows(rhythm).rate
    if not len(timed := found[found.rate > 0]):
        return []
    mean = per_minute((timed.rate * timed.seconds).sum() / timed.seconds.sum())
    spread = f", range {rates.min():.0f} to {rates.max():.0f}" if len(rates) else ""
    return [(name, mean + spread, "")]


def _runs(study: Study, rhythm: str) -> Facts:
    rows = []
    if len(found := study.findings.episodes[rhythm]):
        rows = [_count(found), _episode(study, "Longest", rhythm, longest_of(rhythm, found))]
        if rhythm in ("vt", "svt"):
            rows.append(_episode(study, "Fastest", rhythm, found.fastest()))
    return _card(titled(rhythm), rows, tone_of(rhythm))


def _af(study: Study) -> Facts:
    rows = []
    if len(found := study.findings.episodes["af"]):
        burden = f"{percent(study.findings.af_burden)}, in {counted(len(found), 'episode')}"
        longest = _episode(study, "Longest", "af", found.longest())
        rows = [("Burden", burden, ""), longest, *_rate_in(study, "af", "Rate in AF")]
    return _card(titled("af"), rows, "notable")


def _pauses(study: Study) -> Facts:
    rows = []
    if len(found := study.findings.pauses):
        rows = [("Pauses", f"{len(found):,}", "")]
        if long := (found.seconds >= statements.DANGEROUS_PAUSE).sum():
            rows.append((f"≥ {statements.DANGEROUS_PAUSE} s", f"{long:,}", ""))
        rows.append(_episode(study, "Longest", "pause", found.longest()))
    return _card("Pauses of 2 s or more", rows, statements.tone_of_pauses(found))


def _bradycardia(study: Study) -> Facts:
    rows = []
    if len(found := study.findings.bradycardia):
        rows = [_count(found), _episode(study, "Slowest", "bradycardia", found.slowest())]
    title = f"Bradycardia: under {BRADYCARDIA_RATE}/min for {BRADYCARDIA_SECONDS} s"
    return _card(title, rows, "notable")


def _ectopy(study: Study) -> Iterator[Facts]:
    findings, counts = study.findings, study.beats.counts
    for label, kind in statements.ECTOPY.items():
        if label not in counts:
            continue
        rows, share = [], counts[label] / max(len(study.beats), 1)
        if share:
            couplets, runs = findings.couplets[label], findings.runs[label]
            single = counts[label] - couplets.beats.sum() - runs.beats.sum()
            forms = [
                counted(single, "single"),
                counted(len(couplets), "couplet"),
                counted(len(runs), "run"),
            ]
            burden = f"{percent(share)}, {counted(counts[label], 'beat')}"
            rows = [("Burden", burden, ""), ("Forms", ", ".join(forms), "")]
        for rhythm in ("bigeminy", "trigeminy") if label == "V" else ():
            if len(longest := findings.episodes[rhythm].longest()):
                size = f"up to {length(longest.seconds[0])}"
                rows.append((rhythm.capitalize(), size, study.clock(longest.start[0])))
        yield _card(f"{kind} ectopy", rows, statements.tone_of_ectopy(share))


def _pacing(study: Study) -> Facts:
    share = study.findings.burden("paced")
    rows = [("Paced", f"{percent(share)} of the readable time", "")] if share else []
    return _card("Pacing", rows, "notable")
