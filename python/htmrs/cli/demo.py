"""`htmrs demo`."""

from pathlib import Path
from typing import Annotated

import typer

from htmrs.cli.output import JsonOption, print_json, print_table, printable, working


def demo(
    pictures: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Also write the simulated pictures to this new folder."
        ),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Learn and classify pictures of simulated beats. Needs no data and no network."""
    from htmrs.evaluation.demo import TEST_BEATS, demonstrate

    if pictures and pictures.exists() and any(pictures.iterdir()):
        raise ValueError(f"{pictures} is not empty; name a new folder")
    with working("Simulating, learning and classifying"):
        shown = demonstrate()
    if pictures:
        shown.write_pictures(pictures)
    if json:
        speed = {"fit_seconds": shown.fit_seconds, "pictures_a_second": shown.pictures_a_second}
        return print_json({"data": "simulated", "accuracy_percent": shown.accuracy_percent} | speed)

    kinds = "normal, LBBB, RBBB and ventricular"
    print(
        f"Learned {len(shown.labels)} pictures of simulated {kinds} beats "
        f"in {shown.fit_seconds:.2f} s."
    )
    print(f"Classified {4 * TEST_BEATS:,} others, at {shown.pictures_a_second:,.0f} a second:\n")
    print_table(
        ["simulated pictures", "accuracy %"],
        ((name, f"{value:.1f}") for name, value in shown.accuracy_percent.items()),
    )
    if pictures:
        print(f"\nWrote the pictures. Next: htmrs train {printable(pictures / 'simulated')}")
    print("\nFor real beats, run: htmrs evaluate pictures")
    return print("htmrs is research software, not a medical device.")
