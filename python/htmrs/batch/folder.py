"""Labelling every recording in a folder."""

import errno
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from htmrs._utils.files import DRAFTS, StrPath, check_folder, explain
from htmrs._utils.progress import Progress, quietly
from htmrs._utils.receipts import Receipt, source_hash
from htmrs.batch import summary
from htmrs.batch.recipe import recipe
from htmrs.batch.results import Destination, annotate_file
from htmrs.batch.sources import Source, survey
from htmrs.batch.summary import Entry, Summary
from htmrs.ecg.beats.identity import model_hash
from htmrs.ecg.beats.model import BeatModel
from htmrs.ecg.io.leads import ChannelError
from htmrs.ecg.io.printout import NEEDS_EXTRA
from htmrs.ecg.labelling import checked_model
from htmrs.ecg.paper.page import NoEcgError
from htmrs.io.kinds import is_page
from htmrs.jobs import Jobs
from htmrs.jobs.workers import CrashError

# These would fail every other recording too.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


@dataclass(frozen=True)
class _Job:
    source: Source
    destination: Destination
    reading: dict[str, Any]
    """Those of the options for `ecg.read` that apply to its kind of file."""
    date: bool
    recipe: str


def annotate_folder(
    folder: StrPath,
    output: StrPath | None = None,
    *,
    model: BeatModel | None = None,
    fs: float | None = None,
    leads: str | Sequence[str] = (),
    ignore_times: bool = False,
    layout: str | None = None,
    speed: float | None = None,
    processes: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    pdf: bool = False,
    date: bool = False,
    progress: Progress = quietly,
) -> Summary:
    """Label each recording under `folder`, but for those whose results still hold.

    A recording that fails is noted in the summary, and the others go on. Pictures and PDFs that
    show no ECG are passed over.

    Args:
        output: The folder for the results. Default: `folder`'s name with "-results", here.
        model: One from `ecg.train` or `htmrs.load`, in place of the built-in one.
        fs: The sampling rate of the text and MATLAB files.
        leads: Use these channels, not every ECG channel.
        ignore_times: Use `fs` whatever the times in a text file show.
        layout: That of the pictures and PDFs of printouts; see `ecg.read`.
        speed: Their paper's, in mm/s.
        processes: At most this many recordings at once. Default: one a core.
        scheduler: The address of a Dask scheduler, whose workers see both folders as this does.
        force: Replace results even if they came from another path, or have been changed.
        pdf: Write each report as PDF too.
        date: Show each recording's date in its report.
    """
    root = Path(folder).expanduser().resolve()
    results = Path(output or f"{root.name}-results").expanduser().resolve()
    table, wanted = results / summary.FILE_NAME, [leads] if isinstance(leads, str) else list(leads)
    model = checked_model(model)
    if not root.is_dir():
        raise ValueError(f"{folder} is not a folder")
    check_folder(results)
    receipt = Receipt(results, table.name, source_hash("annotate", root), force)
    if results.exists():
        receipt.check([table])
    jobs, contents = Jobs(progress, scheduler, processes), survey(root)
    if not contents.sources:
        pages = f"; {NEEDS_EXTRA}" * any(map(is_page, contents.others))
        raise ValueError(
            f"{folder} holds no WFDB record, nor any other file that may be an ECG{pages}"
        )

    def within(path: StrPath, top: Path = root) -> str:
        return Path(path).relative_to(top).as_posix()

    def labelled(job: _Job, findings: dict[str, Any]) -> Entry:
        report = within(job.destination.file("report"), results)
        return Entry(within(job.source.file), "labelled", findings, report)

    def failed(file: str, error: str) -> Entry:
        # The summary gets passed around, and the path to a folder may name people.
        for top in sorted((f"{root}{os.sep}", f"{results}{os.sep}"), key=len, reverse=True):
            error = error.replace(top, "")
        return Entry(file, "failed", error=error)

    digest, entries, due = model_hash(model), [], {}
    for index, source in enumerate(progress(contents.sources, "Looking for earlier results")):
        destination = Destination(
            results / within(source.file.parent), source.name, source.file, force, pdf
        )
        reading: dict[str, Any] = {"fs": fs, "ignore_times": ignore_times} if source.is_text else {}
        reading |= {"layout": layout, "speed": speed} if is_page(source.file) else {}
        job = _Job(
            source, destination, reading, date, recipe(source, digest, reading, wanted, date)
        )
        if findings := destination.findings_if_current(job.recipe):
            entries.append(replace(labelled(job, findings), resumed=True))
        else:
            entries.append(Entry(within(source.file), "waiting"))
            due[index] = job
    entries += [failed(within(error.filename), explain(error)) for error in contents.unreadable]
    done = Summary(table, entries, list(map(within, contents.others)))

    results.mkdir(parents=True, exist_ok=True)
    # Drafts that outlast this whole run were left by a process that was killed.
    folders = {job.destination.folder for job in due.values()}
    abandoned = [draft for folder in folders for draft in folder.glob(DRAFTS)]
    receipt.write({table: done.as_csv(model.classes)})
    work, indices = partial(_label, results, model, wanted), list(due)
    try:
        with closing(jobs.each(work, list(due.values()), "Labelling")) as outcomes:
            for place, outcome in outcomes:
                index = indices[place]
                if outcome is None:
                    done.passed_over.append(entries[index].file)
                elif isinstance(outcome, str | CrashError):
                    entries[index] = failed(entries[index].file, str(outcome))
                else:
                    entries[index] = labelled(due[index], outcome)
    finally:
        done.passed_over.sort()
        others = set(done.passed_over)
        entries[:] = [entry for entry in entries if entry.file not in others]
        receipt.write({table: done.as_csv(model.classes)})
    for draft in abandoned:
        draft.unlink(missing_ok=True)
    return done


def _label(
    results: Path, model: BeatModel, leads: list[str], job: _Job
) -> dict[str, Any] | str | None:
    """The recording's findings, or why there are none; None for a picture of something else."""
    if not results.is_dir():
        raise ValueError(f"a worker cannot see {results}: every machine must have it at that path")
    file = job.source.file
    try:
        job.destination.check([file, *job.source.parts])
        labelled, _ = annotate_file(
            file,
            job.destination,
            model,
            leads=leads,
            date=job.date,
            recipe=job.recipe,
            **job.reading,
        )
    except NoEcgError:
        return None
    except ChannelError as error:
        # The summary gets passed around, and a column may be headed with the patient's name.
        return f"{error.cause}; annotate it alone to see the channels that it has"
    # Whatever one file sets off in a library, the others are still to be labelled.
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise
        return explain(error).removeprefix(f"{file}: ")
    return labelled.summary()
