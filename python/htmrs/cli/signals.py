"""`htmrs train` and `classify` on signals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from htmrs._utils.files import saved
from htmrs._utils.receipts import Output
from htmrs.cli.output import print_json, print_table, printable, track, working

RateOption = Annotated[
    float | None, typer.Option(metavar="HZ", help="Signals: the rate of text files that show none.")
]
ChannelOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="Signals: use this channel, by name or number. May be repeated."
    ),
]


def train(
    folder: Path,
    target: Output,
    fs: float | None,
    channels: Sequence[str],
    window: int | None,
    seed: int,
    json: bool,
) -> None:
    """Learn to classify signals, from a folder with one subfolder a class."""
    from collections import Counter

    from htmrs.io.channels import listed
    from htmrs.signals import read_folder

    found = read_folder(folder, fs=fs, channels=channels, window=window, progress=track)
    with working("Learning"):
        model = found.learn(seed)
    target.write(saved(model.save))

    labels = found.labels.tolist()
    files = dict(sorted(Counter(dict(zip(found.files, labels, strict=True)).values()).items()))
    windows = dict(sorted(Counter(labels).items()))
    length, rate = found.signals.shape[2], found.setup.fs
    cells = max(branch.cells for branch in model.branches_)
    used = model.channels_
    if json:
        names = [channel.name for channel in found.setup.channels]
        settings = {"window": length, "fs": rate, "channels": names, "cells": cells}
        settings["channels_used"] = [index + 1 for index in used]
        counts = {"classes": files, "windows": windows, "skipped": list(map(str, found.skipped))}
        return print_json({"model": str(target.path), **counts, "settings": settings})
    print_table(["class", "files", "windows"], [(k, files[k], windows[k]) for k in files])
    print()
    rows = {
        "window": f"{length} samples" + (f", {length / rate:.4g} s" if rate else ""),
        "rate": f"{rate:g} Hz" if rate else "not stated",
        "channels": listed(found.setup.channels),
        "pooling": "over all time" if cells == 1 else f"in {cells} stretches of time",
    }
    if len(used) < len(found.setup.channels):
        names = [found.setup.channels[index].name or str(index + 1) for index in used]
        rows["channels that tell"] = ", ".join(names)
    print_table(["setting", "value"], rows.items())
    print()
    if found.skipped:
        print(f"Files passed over: {len(found.skipped)}, such as {printable(found.skipped[-1])}")
    return print(f"Wrote {printable(target.path)}")


def print_verdicts(results: Sequence[dict[str, Any]]) -> None:
    def row(result: dict[str, Any]) -> list[str]:
        mixed = result["agreeing"] < result["windows"]
        note = "{agreeing} of {windows} windows agree: see --stretches".format(**result)
        return [result["file"], result["label"], f"{result['probability']:.3f}", note * mixed]

    print_table(["file", "class", "probability", "note"], map(row, results))


def print_stretches(results: Sequence[dict[str, Any]]) -> None:
    """In seconds if every file's rate is known, and else in samples."""
    timed = all(result["stop_s"] is not None for result in results)

    def row(result: dict[str, Any]) -> list[str]:
        span = [f"{result[f'{end}_s']:.2f}" if timed else result[end] for end in ("start", "stop")]
        if result["label"] is None:
            return [result["file"], *span, "(unreadable)", ""]
        return [result["file"], *span, result["label"], f"{result['probability']:.3f}"]

    unit = "s" if timed else "sample"
    header = ["file", f"start ({unit})", f"stop ({unit})", "class", "probability"]
    print_table(header, map(row, results))
