"""`htmrs train`, on pictures, on signals or on annotated ECG records."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs._utils.files import saved
from htmrs._utils.receipts import Output, source_hash
from htmrs.cli import pictures, signals
from htmrs.cli.output import (
    ForceOption,
    JsonOption,
    SchedulerOption,
    print_json,
    print_table,
    printable,
    track,
)


def train(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER",
            help="A folder with a subfolder for each class, of pictures or of signals (text, CSV, "
            "EDF). Or annotated WFDB records, .reviewed files, or folders of them.",
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The model file. Default: FOLDER's name with .htmrs.",
        ),
    ] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SYMBOL=LABEL",
            help="Records: give beats with this symbol a label other than N, S, V, F or Q, as in "
            "L=LBBB. With no label they are left out. May be repeated.",
        ),
    ] = None,
    annotator: Annotated[
        str | None,
        typer.Option(
            metavar="EXT",
            help="Records: the extension of their annotation files.",
            show_default="reviewed, or else atr",
        ),
    ] = None,
    noise: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Records: a recording of noise to learn to ignore."),
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Pictures: search further for the best settings.")
    ] = False,
    scheduler: SchedulerOption = None,
    fs: signals.RateOption = None,
    channel: signals.ChannelOption = None,
    window: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="SAMPLES",
            help="Signals: cut files into examples this long. Default: to suit the files.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Learn to classify pictures or signals, or to label the beats of ECG recordings."""
    from htmrs.io.class_folders import holds_signals

    if scheduler is not None and not tune:
        raise ValueError("--scheduler is for --tune")
    first = sources[0].resolve()
    path = output or Path(f"{(first.name if first.is_dir() else first.stem) or 'model'}.htmrs")
    _spare_training_files(path, [*sources, *(noise or ())])
    target = Output(path, source_hash("train", *sources), force, [*sources, *(noise or ())])
    records = any(map(_names_records, sources)) or label or noise or sources[1:]
    for_signals = fs is not None or channel or window
    if not (records or for_signals or holds_signals(first)):
        return pictures.train(sources[0], target, tune, seed, json, scheduler)
    if tune:
        raise ValueError(
            f"--tune is for pictures, not for {'ECG records' if records else 'signals'}"
        )
    if not records:
        return signals.train(sources[0], target, fs, channel or (), window, seed, json)
    if for_signals:
        raise ValueError("--fs, --channel and --window are for one folder of signals")

    from htmrs import ecg
    from htmrs.ecg.beats.identity import identify

    model = ecg.train(
        sources,
        labels=_label_changes(label or []),
        annotator=annotator,
        noise=noise or (),
        random_state=seed,
        progress=track,
    )
    target.write(saved(model.save))
    identity = identify(model)
    if json:
        learned = {"classes": model.counts, "labels": model.labels}
        return print_json({"model": str(path), "sha256": identity.sha256, **learned})
    symbols = {name: [s for s in model.labels if model.labels[s] == name] for name in model.classes}
    rows = [(name, " ".join(symbols[name]), count) for name, count in model.counts.items()]
    print_table(["class", "symbols", "beats"], rows)
    return print(f"\nModel: {identity}\nWrote {printable(path)}")


def _spare_training_files(output: Path, sources: list[Path]) -> None:
    """In a source's folders, or among the files of its record, only a model may be replaced."""
    if not output.is_file() or not output.stat().st_size:
        return
    place = output.parent.resolve() / output.name
    if any(
        place.is_relative_to(source)
        if source.is_dir()
        else (place.parent, place.stem) == (source.parent, source.stem)
        for source in map(Path.resolve, sources)
    ):
        from htmrs._utils.storage import load

        try:
            load(output)
        except ValueError:
            raise ValueError(f"{output} lies among the training files: write elsewhere") from None


def _names_records(path: Path) -> bool:
    from htmrs.ecg.io.results import export_of
    from htmrs.io.kinds import in_any_case

    files = path.iterdir() if path.is_dir() else [path]
    named = any(file.suffix.lower() in (".hea", ".reviewed") for file in map(export_of, files))
    return named or in_any_case(Path(f"{path}.hea")).exists()


def _label_changes(options: list[str]) -> dict[str, str | None]:
    pairs = [pair.partition("=") for option in options for pair in option.split(",")]
    if unparsed := [symbol for symbol, equals, _ in pairs if not equals]:
        raise ValueError(f"--label takes SYMBOL=LABEL, as in L=LBBB, got {unparsed[0]!r}")
    return {symbol.strip(): label.strip() or None for symbol, _, label in pairs}
