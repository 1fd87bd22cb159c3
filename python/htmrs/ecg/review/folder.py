"""The files of a review that began from a recording's file: its journal and its exports."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from htmrs._utils.files import StrPath, check_targets, saved, write_atomically
from htmrs._utils.progress import Progress, quietly
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.io import writing
from htmrs.ecg.io.given_beats import read_given
from htmrs.ecg.io.labelled import relabel
from htmrs.ecg.io.origin import content_hash, ignored_times, note_origin
from htmrs.ecg.io.reading import locate, read
from htmrs.ecg.io.results import EXPORTS, JOURNAL
from htmrs.ecg.review.engine import Review


class ReviewFolder:
    """Begins or resumes the review of the recording in `source`, with its files in `folder`."""

    def __init__(
        self,
        source: StrPath,
        folder: StrPath,
        *,
        fs: float | None = None,
        leads: Sequence[str] = (),
        ignore_times: bool = False,
        layout: str | None = None,
        speed: float | None = None,
        beats: Path | None = None,
        model: Path | None = None,
        progress: Progress = quietly,
    ) -> None:
        file, folder = locate(source), Path(folder).expanduser()
        journal = folder / f"{file.stem}{JOURNAL}"
        ignore_times = ignore_times or ignored_times(journal, fs)
        options: dict[str, Any] = {"fs": fs, "leads": list(leads), "ignore_times": ignore_times}
        options |= {"layout": layout, "speed": speed}
        for _ in progress([0], "Reading"):
            recording = read(source, **options)
        general = BeatModel.load(model) if model else None
        positions = read_given(beats, recording) if beats else None
        self.name = file.stem
        self.exports = {kind: folder / f"{self.name}{end}" for kind, end in EXPORTS.items()}
        folder.mkdir(parents=True, exist_ok=True)
        inputs = [file, *(path.expanduser() for path in (beats, model) if path)]
        check_targets([journal, *self.exports.values()], inputs)

        self.review = Review(recording, general, positions, journal=journal, progress=progress)
        assert self.review.journal
        self.journal = self.review.journal
        note_origin(self.journal, file, **options)

    def export(self, report: bytes | None = None) -> list[Path]:
        """Write the labels, model, rhythms and any `report`, over nothing but earlier ones."""
        review = self.review
        beats, model = review.annotation.in_order(), review.model
        if not len(beats):
            raise ValueError("every mark is now no beat, so there is nothing to export")
        order = np.argsort(review.annotation.samples)
        sources = review.sources[
            order[review.annotation.samples[order].searchsorted(beats.samples)]
        ]
        contents = {
            "annotations": writing.as_wfdb(replace(beats, labels=_symbols(beats.labels, model))),
            "table": writing.as_csv(beats, sources),
            "model": saved(model.save),
            "rhythms": writing.rhythms_as_wfdb(beats),
            "report": report,
        }
        files = {self.exports[kind]: content for kind, content in contents.items() if content}
        written = self.journal.notes().get("exported", [])
        for path in files:
            ours = (
                path.is_file()
                and not path.is_symlink()
                and content_hash(path.read_bytes()) in written
            )
            if os.path.lexists(path) and not ours:
                raise ValueError(
                    f"{path} was not written by this review, or has been changed since; "
                    "move it away and export again"
                )
        # Noted first, so that the files of an export that is cut short can still be replaced.
        self.journal.note("exported", sorted({*written, *map(content_hash, files.values())}))
        for path, content in files.items():
            write_atomically(path, content)
        return list(files)


def _symbols(labels: NDArray[np.str_], model: BeatModel) -> NDArray[np.str_]:
    """For each label, a WFDB symbol from which the model learned it, so that training can too."""
    symbols = {label: symbol for symbol, label in reversed(model.labels.items())}
    symbols |= {label: label for symbol, label in model.labels.items() if symbol == label}
    return relabel(labels, symbols)
