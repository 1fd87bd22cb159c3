"""`htmrs train`, `classify` and `inspect` on pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from htmrs._utils.files import saved
from htmrs._utils.receipts import Output, source_hash
from htmrs.cli.output import (
    ForceOption,
    JsonOption,
    print_json,
    print_table,
    printable,
    track,
    working,
)

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file that `htmrs train` wrote.")
]


def train(
    folder: Path, target: Output, tune: bool, seed: int, json: bool, scheduler: str | None
) -> None:
    """Learn to classify pictures, from a folder with one subfolder a class."""
    from collections import Counter

    import htmrs
    from htmrs.networks.image.anatomy import settings_in_force
    from htmrs.networks.image.network import Network

    class Classifier(Network):
        """Saves as an `ImageClassifier`, without the time that importing scikit-learn takes."""

        _kind = "ImageClassifier"

    found = htmrs.read_picture_folder(folder, track)
    with working("Tuning" if tune else "Learning"):
        if tune:
            model: Network = htmrs.tune(
                found.pictures, found.labels, random_state=seed, scheduler=scheduler
            ).model
        else:
            model = Classifier(random_state=seed).fit(found.pictures, found.labels)
    target.write(saved(model.save))

    counts = dict(sorted(Counter(found.labels.tolist()).items()))
    settings = settings_in_force(model.design_, model.levels_)
    if json:
        skipped = [str(file) for file in found.skipped]
        return print_json(
            {"model": str(target.path), "classes": counts, "skipped": skipped, "settings": settings}
        )
    print_table(["class", "pictures"], counts.items())
    print()
    print_table(["setting", "value"], settings.items())
    print()
    if found.skipped:
        print(f"Files passed over: {len(found.skipped)}, such as {printable(found.skipped[0])}")
    return print(f"Wrote {printable(target.path)}")


def inspect(
    model: ModelArgument,
    pictures: Annotated[
        list[Path] | None, typer.Argument(help="Pictures, or folders of them, to explain.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The page. Default: MODEL's name with .html."
        ),
    ] = None,
    force: ForceOption = False,
    json: JsonOption = False,
) -> None:
    """Write one self-contained HTML page that shows what a model learned."""
    from htmrs.io.class_folders import PICTURES
    from htmrs.networks.image.network import Network
    from htmrs.networks.image.reading import read_for
    from htmrs.report.inspection import check_count, inspection_page, warnings_about

    network, files = Network.load(model), PICTURES.find(pictures or [])
    target = output or Path(f"{model.stem}.html")
    check_count(len(files))
    written = Output(target, source_hash("inspect", model), force, [model, *files])
    page = inspection_page(
        network,
        [read_for(network, file) for file in files],
        [printable(Path(*file.parts[-2:])) for file in files],
        title=printable(model.name),
        progress=track,
    )
    written.write(page.encode())
    if json:
        return print_json({"page": str(target), "warnings": warnings_about(network)})
    return print(*warnings_about(network), f"Wrote {printable(target)}", sep="\n")


def print_verdicts(results: Sequence[dict[str, Any]]) -> None:
    print_table(["file", "class", "probability", "note"], map(_row, results))


def _row(result: dict[str, Any]) -> list[str]:
    note = f"{result['hidden']:.0%} seems hidden" if result["hidden"] else ""
    if result["novel"]:
        note = "novel: unlike anything learned"
    return [result["file"], result["label"], f"{result['probability']:.3f}", note]
