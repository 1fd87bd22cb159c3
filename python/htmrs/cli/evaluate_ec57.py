"""`htmrs evaluate ec57`."""

import textwrap
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

from htmrs.cli.evaluate import DataOption
from htmrs.cli.output import JsonOption, print_json, print_table, track

if TYPE_CHECKING:
    from htmrs.evaluation.ec57 import Score


def ec57(data: DataOption = None, json: JsonOption = False) -> None:
    """Find and label the beats of unseen MIT-BIH patients, clean and under noise."""
    from htmrs.evaluation import ec57

    results = ec57.evaluate(data, track)
    records = {name: ec57.scores(pairs) for name, pairs in results["clean"].items()}
    gross = {name: ec57.scores(sum(pairs.values(), Counter())) for name, pairs in results.items()}
    # Record 232 has three quarters of DS2's S beats.
    others = (pairs for name, pairs in results["clean"].items() if name != "232")
    gross["clean, without 232"] = ec57.scores(sum(others, Counter()))
    if json:
        about = {"protocol": "ec57", "method": ec57.METHOD, "credit": ec57.CREDIT}
        return print_json(about | {"gross": _as_json(gross), "records": _as_json(records)})
    print(textwrap.fill(ec57.METHOD, 100))
    for heading, rows in (("record", records), ("gross", gross)):
        print()
        print_table(
            [heading, *(f"{kind} {of}" for kind in gross["clean"] for of in ("Se", "+P"))],
            ([name, *_percentages(scores)] for name, scores in rows.items()),
        )
    return print(f"\n{textwrap.fill(ec57.CREDIT, 100)}")


def _percentages(scores: dict[str, "Score"]) -> list[str]:
    values = (value for s in scores.values() for value in (s.sensitivity, s.predictivity))
    return ["-" if value is None else f"{value:.2f}" for value in values]


def _as_json(rows: dict[str, dict[str, "Score"]]) -> dict[str, object]:
    return {
        name: {
            kind: {"se": score.sensitivity, "ppv": score.predictivity, **asdict(score)}
            for kind, score in scores.items()
        }
        for name, scores in rows.items()
    }
