"""The sampling rates that a file states in words, and which of them is its signal's."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from htmrs.io.sampling import seconds_in

_NUMBER = (
    r"(?<![\d.])(?P<number>(?:\d\d?(?:[ '\u2019\u00a0\u202f]\d{3})(?!\d)|\d+|(?=\.\d))"
    r"(?:[.,](?P<fraction>\d+))?(?P<exponent>e[-+]?\d\d?)?)\s?"
)
_PLAIN_WORDS = r"sampl\w{0,20}[ _]?(?:rate|freq|interval|period)|(?<![a-z])fs(?![a-z\d])"
_WORDS = (
    rf"{_PLAIN_WORDS}|abtast|messrate|chantillonnage|muestreo|campionamento"
    r"|amostragem|bemonster|próbkowania|дискретизации|サンプ[ルリ]|采样|取樣|採樣|샘플"
)
_HERTZ_WORDS = r"hz|her[tc]|ヘルツ|赫|헤르츠|гц|герц|هرتز|הרץ|เฮิรตซ์|हर्ट्"
_A_SECOND = r"(?:/|per )s(?:ec(?:ond)?)?\b"
_PER_SECOND = rf"samples? ?{_A_SECOND}|sps\b|S/s\b"
_HEADED = re.compile(
    rf"(?i)(?:{_WORDS}|(?<![^#%])(?P<bare>rate)\b|^\W*(?P<step>interval|dt|delta[ _]?[tx]))"
    rf"(?P<named>[^\W\d]{{0,20}}(?:\W|[(\[]1?\D{{1,20}}[)\]]|in|is|of|hz|ms){{0,30}}?)"
    rf"(?!1/s){_NUMBER}"
)
_BY_UNIT = re.compile(rf"(?i){_NUMBER}(?=k?(?:{_PER_SECOND})|[^\W\d]+ ?(?:/|per) ?sample)")
_HERTZ = re.compile(rf"(?i){_NUMBER}(?=k?(?:{_HERTZ_WORDS}))")
_UNIT = re.compile(
    rf"(?i)(?P<hertz>(?P<kilo>k)?(?:{_HERTZ_WORDS}|{_PER_SECOND}|(?<=k)sa?\b)|{_A_SECOND}|s\^?-1)"
    r"|(?P<pulse>bpm|beats|(?:/|per) ?min|min\W{0,2}1)|[^\W\d_]+"
)
_OF_RATES = re.compile(rf"(?i){_WORDS}|sampl(?:ed|ing)|rate\b")
ELSEWHERE = re.compile(r"(?i)(?<![a-z])(?:orig|max|min(?![a-hj-z])|raw|native|old|from)")
"""Words for a rate that the recorder has, or that the samples once had."""
# A name and its value, earlier on a line.
_EARLIER_FIELDS = re.compile(r".*[:=] *[^\s,;|][^,;|]*[,;|]")
# Frequencies on such lines are no sampling rates. Nor is that of the mains.
_FILTER = re.compile(
    r"(?i)filt|pass|notch|band|cut|[hl]pf?\b|фильтр|フィルタ|滤波|濾波|필터|\d ?[-~] ?\d"
)
_MAINS = (50, 60)
# Below this, a rate such as 1.000 may be written in groups of digits: no ECG is sampled so slowly.
_FASTEST_KILOHERTZ = 50
# A bare "rate" below this may be the heart's, as an electrocardiograph prints it.
_FASTEST_PULSE = 250
# Rates within this share are one.
_SAME = 0.02

Rank = Callable[[str], int]
"""Whether some words name the wanted signal (1), another one (-1) or neither (0)."""


class Sureness(IntEnum):
    """How plainly its name or its unit shows a figure to be the rate of the samples."""

    VAGUE = 0
    INTERVAL = 1
    """Intervals are often rounded, as 2 ms for 512 Hz."""
    PLAIN = 2


class Statement(NamedTuple):
    """A rate in Hz, and the words that may say whose it is."""

    hertz: float
    subject: str
    sureness: Sureness
    is_bare: bool = False
    """Whether it is called just "rate", with no unit."""


def chosen(
    statements: Iterable[Statement], rank: Rank, rates: tuple[float, float] | None
) -> float | None:
    """The rate that is most surely the wanted signal's. Its place among the others plays no part.

    `rates` are the lowest and highest that an ECG has, if the signal is one.
    """
    low, high = rates or (0, float("inf"))

    def whose(statement: Statement) -> int:
        return min(rank(statement.subject), 0 if ELSEWHERE.search(statement.subject) else 1)

    ranks = {s: (low <= s.hertz <= high, whose(s), s.sureness) for s in statements}
    if not ranks:
        return None
    top = max(ranks.values())
    best, *others = (statement for statement in ranks if ranks[statement] == top)
    if rival := next((s for s in others if abs(s.hertz - best.hertz) > _SAME * best.hertz), None):
        doubt = f"it states rates of both {best.hertz:g} and {rival.hertz:g} Hz"
    elif top[1] < 0:
        doubt = f"the rate of {best.hertz:g} Hz that it states is another signal's"
    elif rates and best.is_bare and best.hertz < _FASTEST_PULSE:
        doubt = f"the rate of {best.hertz:g} that it states may be the heart's"
    else:
        return best.hertz
    raise ValueError(f"{doubt}: give the sampling rate with --fs")


def statements(text: str, *, is_fast: bool) -> Iterator[Statement]:
    """Each rate that `text` gives as one, or as the time between samples.

    `is_fast` says that the signal has many samples a second, so that 1.000 Hz means a thousand.
    """
    for line in text.splitlines():
        found = [*_frequencies(line)] if _OF_RATES.search(line) else []
        found += [*_BY_UNIT.finditer(line), *_HEADED.finditer(line)]
        figures = dict(sorted({match.start("number"): match for match in found}.items()))
        for match in figures.values():
            # Among several figures on a line, a name may belong to the one before it or after it.
            subject = _subject(match) if len(figures) == 1 else ""
            if statement := _statement(match, subject, is_fast):
                yield statement


def lone_frequency(text: str) -> float | None:
    """The only frequency in `text` that may be a sampling rate, under a heading in any language."""
    found = (_statement(m, "", True) for line in text.splitlines() for m in _frequencies(line))
    return rates.pop() if len(rates := {s.hertz for s in found if s}) == 1 else None


def _frequencies(line: str) -> list[re.Match[str]]:
    found = () if _FILTER.search(line) else _HERTZ.finditer(line)
    return [match for match in found if _value(match) not in _MAINS]


def _subject(found: re.Match[str]) -> str:
    """The words before a figure, and any in brackets after its unit."""
    remark = re.match(r"[\w/]* ?[(\[]([^)\]]*)", found.string[found.end() :])
    return _OF_RATES.sub(" ", _before(found)) + (remark[1] if remark else "")


def _before(found: re.Match[str]) -> str:
    before = found.string[: found.start("number")]
    # Each try at a field that never ends would run on to the end of the line.
    earlier = _EARLIER_FIELDS.match(before, 0, max(map(before.rfind, ",;|")) + 1)
    return before[earlier.end() :] if earlier else before


def _value(found: re.Match[str]) -> float:
    return float(re.sub(r"[^\w.+-]", "", found["number"].replace(",", ".")))


def _statement(found: re.Match[str], subject: str, is_fast: bool) -> Statement | None:
    """The unit, after the figure or else before it, tells a rate from an interval and a pulse."""
    value, parts = _value(found), found.groupdict()
    units = [_UNIT.match(found.string, found.end()), *_UNIT.finditer(parts.get("named") or "")]
    unit = next((u for u in units if u and (u.lastgroup or seconds_in(u[0]))), None)
    if unit and not unit.lastgroup:
        seconds = value * (seconds_in(unit[0]) or 0)
        sureness = Sureness.VAGUE if parts.get("step") else Sureness.INTERVAL
        return Statement(round(1 / seconds, 6), subject, sureness) if seconds else None
    is_interval = parts.get("step") or (not unit and re.search(r"(?i)interval|period", found[0]))
    if is_interval or (unit and unit["pulse"]):
        return None
    kilo, digits = unit and unit["kilo"], found["fraction"] or ""
    grouped = len(digits) == 3 and value < _FASTEST_KILOHERTZ and not found["exponent"]
    if grouped and not (kilo or is_fast):
        raise ValueError(f"its rate may be {value:g} Hz or {1000 * value:g}: give it with --fs")
    hertz = round(value * 1000, 6) if kilo or grouped else value
    is_plain = unit or re.match(f"(?i){_PLAIN_WORDS}", found[0])
    is_elsewhere = ELSEWHERE.search(re.split(r"\d", _before(found))[-1])
    sureness = Sureness.PLAIN if is_plain and not is_elsewhere else Sureness.VAGUE
    return Statement(hertz, subject, sureness, bool(parts.get("bare")) and not unit)
