"""The findings in plain sentences, for the report, the terminal and notebooks."""

from collections.abc import Iterator

from htmrs.ecg.annotation import RHYTHMS
from htmrs.ecg.rhythm.episodes import Episodes
from htmrs.ecg.rhythm.findings import BRADYCARDIA_RATE, RATE_SECONDS, Findings
from htmrs.report.document import Statement, Tone
from htmrs.report.holter import conduction
from htmrs.report.holter.wording import Clock, counted, length, per_minute, percent, titled

NOT_LOOKED_FOR = "htmrs does not look for AV block, ST changes or a long QT interval."
ECTOPY = {"V": "Ventricular", "S": "Supraventricular"}
RUNS = ("vt", "svt", "idioventricular")
"""The rhythms whose length is told in beats."""

# Patch monitors commonly alert the doctor from 3 s.
DANGEROUS_PAUSE = 3
# The burden from which ventricular ectopy is linked to cardiomyopathy (ESC guidelines, 2022).
_FREQUENT_ECTOPY = 0.1
# In seconds, as the guidelines define sustained tachycardia.
_SUSTAINED = 30
# Tachycardia begins above this many beats a minute.
_FAST = 100
_DANGEROUS = ("vf", "asystole", "vt")
_MOSTLY_READABLE = 0.8
_TONES: tuple[Tone, ...] = ("danger", "notable", "plain")


def headline(findings: Findings) -> str:
    return f"{counted(len(findings.annotation), 'beat')} in {length(findings.duration)}"


def statements(findings: Findings, clock: Clock) -> list[Statement]:
    """What was found, the dangerous first."""
    if not len(findings.annotation) and not findings.readable:
        return [Statement("None of the recording could be read.", "notable")]
    found = [
        *_episodes(findings, clock, "vf", "asystole", "vt"),
        *_pauses(findings, clock),
        *_episodes(findings, clock, "af", "svt", "idioventricular"),
        *_bradycardia(findings, clock),
        *_unreadable(findings),
        *_main_rhythm(findings),
        *_conduction(findings),
        *_ectopy(findings),
        *_absent(findings),
    ]
    return sorted(found, key=lambda statement: _TONES.index(statement.tone))


def tone_of(rhythm: str) -> Tone:
    return "danger" if rhythm in _DANGEROUS else "notable"


def tone_of_pauses(pauses: Episodes) -> Tone:
    return "danger" if (pauses.seconds >= DANGEROUS_PAUSE).any() else "notable"


def tone_of_ectopy(share: float) -> Tone:
    return "notable" if share >= _FREQUENT_ECTOPY else "plain"


def longest_of(rhythm: str, found: Episodes) -> Episodes:
    return found.most_beats() if rhythm in RUNS else found.longest()


def described(rhythm: str, episode: Episodes) -> str:
    """One episode's length and rate."""
    size = length(episode.seconds[0])
    if rhythm in RUNS and episode.seconds[0] < _SUSTAINED:
        size = counted(episode.beats[0], "beat")
    return f"{size} at {per_minute(episode.rate[0])}" if episode.rate[0] > 0 else size


def _episodes(findings: Findings, clock: Clock, *rhythms: str) -> Iterator[Statement]:
    for rhythm in rhythms:
        if not len(found := findings.episodes[rhythm]):
            continue
        longest, name = longest_of(rhythm, found), titled(rhythm)
        if rhythm == "af":
            name += f" {_share_of_time(findings, rhythm)}"
            if percent(findings.af_burden) == "100%":
                yield Statement(f"{name}.", tone_of(rhythm))
                continue
        if rhythm == "vt" and longest.seconds[0] >= _SUSTAINED:
            name = f"{name}, {'' if found.seconds.min() >= _SUSTAINED else 'some '}sustained"
        which = ", the longest" if len(found) > 1 else " of"
        yield Statement(
            f"{name}: {counted(len(found), 'episode')}{which} {described(rhythm, longest)}, "
            f"from {clock(longest.start[0])}.",
            tone_of(rhythm),
        )


def _pauses(findings: Findings, clock: Clock) -> Iterator[Statement]:
    pauses, asystole = findings.pauses, findings.episodes["asystole"]
    # Pauses that are all asystoles have had their sentence.
    if (asystole.seconds_within(pauses.start, pauses.stop) == 0).any():
        longest = pauses.longest()
        which = " of 2 s or more, the longest" if len(pauses) > 1 else " of"
        yield Statement(
            f"{counted(len(pauses), 'pause')}{which} {length(longest.seconds[0])}, "
            f"at {clock(longest.start[0])}.",
            tone_of_pauses(pauses),
        )


def _bradycardia(findings: Findings, clock: Clock) -> Iterator[Statement]:
    if len(found := findings.bradycardia):
        slowest = found.slowest()
        yield Statement(
            f"Bradycardia under {BRADYCARDIA_RATE}/min for {length(found.seconds.sum())}: "
            f"{counted(len(found), 'episode')}{', the slowest' if len(found) > 1 else ''} "
            f"at {per_minute(slowest.rate[0])}, from {clock(slowest.start[0])}.",
            "notable",
        )


def _unreadable(findings: Findings) -> Iterator[Statement]:
    if findings.readable < _MOSTLY_READABLE * findings.duration:
        share = percent(findings.readable / findings.duration)
        yield Statement(f"Only {share} of the recording could be read.", "notable")


def _main_rhythm(findings: Findings) -> Iterator[Statement]:
    burdens = {name: findings.burden(name) for name in RHYTHMS}
    main, rates = max(burdens, key=burdens.__getitem__), findings.rate_windows().rate
    words = []
    # AF has had its sentence.
    if burdens[main] and main != "af":
        name = "A rhythm that htmrs cannot name" if main == "other" else titled(main)
        words.append(f"{name} {_share_of_time(findings, main)}{_also_af(findings, main)}.")
    if findings.mean_rate:
        spread = f", range {rates.min():.0f} to {rates.max():.0f}" if len(rates) else ""
        # The mean counts the time in asystole, so it can lie below the range.
        if spread and len(findings.episodes["asystole"]):
            spread += " outside asystole"
        shown = spread if findings.duration > 3 * RATE_SECONDS else ""
        words.append(f"Mean rate {per_minute(findings.mean_rate)}{shown}.")
    if words:
        usual = not findings.mean_rate or BRADYCARDIA_RATE <= findings.mean_rate <= _FAST
        yield Statement(" ".join(words), "plain" if usual else "notable")
    if burdens["paced"] and main != "paced":
        share = _share_of_time(findings, "paced") + _also_af(findings, "paced")
        yield Statement(f"Paced rhythm {share}.", "notable")


def _conduction(findings: Findings) -> Iterator[Statement]:
    if (found := findings.annotation.conduction).qrs_ms is not None:
        usual = found.name in ("narrow", "unknown")
        yield Statement(conduction.sentence(found), "plain" if usual else "notable")


def _ectopy(findings: Findings) -> Iterator[Statement]:
    counts, total = findings.annotation.counts, len(findings.annotation)
    for label, kind in ECTOPY.items():
        if not (count := counts.get(label)):
            continue
        couplets = len(findings.couplets[label])
        forms = [counted(couplets, "couplet")] if couplets else []
        if label == "V":
            forms += [name for name in ("bigeminy", "trigeminy") if len(findings.episodes[name])]
        yield Statement(
            f"{kind} ectopy: {counted(count, 'beat')} ({percent(count / total)})"
            + (f", with {_listed(forms, 'and')}." if forms else "."),
            tone_of_ectopy(count / total),
        )


def _absent(findings: Findings) -> Iterator[Statement]:
    sought = {"AF": findings.episodes["af"], "pause": findings.pauses}
    # A model with labels of its own may know no ectopic beats.
    if set(ECTOPY) <= set(findings.annotation.classes):
        sought = {"VT": findings.episodes["vt"], "SVT": findings.episodes["svt"]} | sought
    absent = [name for name, found in sought.items() if not len(found)]
    if absent and findings.annotation.rhythms and findings.mean_rate:
        yield Statement(f"No {_listed(absent, 'or')} was found.")


def _share_of_time(findings: Findings, rhythm: str) -> str:
    share = percent(findings.burden(rhythm))
    if len(findings.unreadable):
        return f"for {share} of the readable time"
    return "throughout" if share == "100%" else f"for {share} of the time"


def _also_af(findings: Findings, rhythm: str) -> str:
    """Why the shares can add up to more than the whole."""
    both = findings.burden_within_af(rhythm)
    return f", including {percent(both)} that also counts as AF" if both > 5e-4 else ""


def _listed(words: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
