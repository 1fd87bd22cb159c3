import itertools
import os
import resource
import shutil
import signal
import sqlite3
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pytest

from htmrs import ecg
from htmrs.ecg import labelling
from htmrs.ecg.io import journal
from htmrs.ecg.io.journal import ConflictError, _uri

NOBODY = 65534


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a review?#%.review"


def decided(review):
    beats = np.flatnonzero(review.sources != "model")
    return dict(zip(beats.tolist(), review.annotation.labels[beats].tolist(), strict=True))


def test_a_review_resumes_as_it_was_and_can_still_undo(start, path):
    first = start(journal=path)
    first.correct(first.families[1], "F")
    first.correct(9, None)
    earlier = first.annotation
    first.correct(20, "V", family=True)
    second = start(journal=path)
    np.testing.assert_array_equal(second.annotation.probabilities, first.annotation.probabilities)
    assert second.suggest(5) == first.suggest(5)
    second.undo()
    np.testing.assert_array_equal(start(journal=path).annotation.labels, earlier.labels)


def test_another_model_and_detector_change_no_given_label(start, path, monkeypatch):
    first = start(journal=path, beats=None)
    first.correct(30, "Q", family=True)
    monkeypatch.setattr(labelling, "survey", lambda *_: pytest.fail("found other beats"))
    second = start(journal=path, beats=None, model=None)
    np.testing.assert_array_equal(second.annotation.samples, first.annotation.samples)
    assert decided(second) == decided(first)


def test_corrections_never_reach_another_recording_or_other_beats(start, visit, path):
    start(journal=path).correct(3, "V")
    content, changed = path.read_bytes(), visit.recording.signal.copy()
    changed[-5, 1] += 0.005
    for recording in (ecg.Recording(changed, 360), ecg.Recording(visit.recording.signal, 350)):
        with pytest.raises(ValueError, match="another recording"):
            start(journal=path, recording=recording)
    with pytest.raises(ValueError, match="other beats"):
        start(journal=path, beats=visit.beats[1:])
    assert path.read_bytes() == content


def test_a_journal_that_is_taken_over_refuses_its_first_owner(start, next_visit, path):
    first = start(journal=path)
    second = start(journal=path, recording=next_visit.recording, beats=next_visit.beats)
    with pytest.raises(ValueError, match="another recording"):
        first.correct(3, "V")
    second.refresh()
    assert first.corrections == second.corrections == 0


def test_two_reviews_of_one_journal_lose_nothing(start, path):
    first, second = start(journal=path), start(journal=path)
    first.refresh()
    first.correct(3, "V")
    with pytest.raises(ConflictError):
        second.correct(4, "S")
    second.correct(4, "S")
    with pytest.raises(ConflictError):
        first.undo()
    assert decided(first) == decided(second) == {3: "V", 4: "S"}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 3", "upgrade htmrs"),
        ("PRAGMA application_id = 0", "no htmrs review"),
        ("UPDATE corrections SET label = 'LBBB'", "LBBB, which this model lacks"),
        ("UPDATE corrections SET beats = x'00'", "damaged"),
        ("UPDATE corrections SET added = 'x'", "damaged"),
        ("UPDATE corrections SET moved = '[400, 7]'", "damaged"),
        ("UPDATE corrections SET marks = '[[7, 9, 1]]'", "damaged"),
        ("UPDATE review SET arrests = '[7]'", "damaged"),
        ("DELETE FROM review", "damaged"),
    ],
)
def test_an_unfit_journal_is_refused_and_kept(start, path, statement, cause):
    start(journal=path).correct(3, "V")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        start(journal=path, beats=None)
    assert path.read_bytes() == content


@pytest.mark.parametrize("content", [b"x", b"Notes on the patient\n" * 400])
def test_a_foreign_file_is_kept(start, path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="no htmrs review"):
        start(journal=path)
    assert path.read_bytes() == content


SAWTOOTH = ecg.Recording(np.arange(3000) % 250, 250)


def version(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_a_journal_of_version_1_resumes_whole(stored, path):
    shutil.copy(stored / "journal-v1.review", path)
    notes = journal.Journal(path).notes()
    assert version(path) == 1
    for _ in range(2):
        review = ecg.Review(SAWTOOTH, journal=path)
        assert review.annotation.samples.tolist() == [*range(250, 3000, 250), 620]
        assert [decided(review)[beat] for beat in (2, 5, 11)] == ["V", "", "S"]
        assert (version(path), review.journal.notes()) == (2, notes)
    review.mark(8, 11, "af")
    while review.undo() is not None:
        pass
    assert (len(review.annotation), decided(review)) == (11, {})


def test_a_migration_that_fails_leaves_version_1(stored, path, monkeypatch):
    shutil.copy(stored / "journal-v1.review", path)
    content = path.read_bytes()
    with pytest.raises(ValueError, match="other beats"):
        ecg.Review(SAWTOOTH, beats=[250, 500], journal=path)
    with pytest.raises(OSError, match="cannot write"), full_disk(path.parent):
        ecg.Review(SAWTOOTH, journal=path)
    monkeypatch.setattr(journal, "_VERSION", "the last step fails")
    with pytest.raises(OSError, match="cannot write"):
        ecg.Review(SAWTOOTH, journal=path)
    assert path.read_bytes() == content


def test_a_journal_of_version_2_resumes_whole(stored, path):
    shutil.copy(stored / "journal-v2.review", path)
    review = ecg.Review(SAWTOOTH, journal=path)
    assert review.annotation.samples.tolist() == [260, *range(500, 2750, 250), 620, 870]
    assert [decided(review)[beat] for beat in (2, 5, 6, 7, 10)] == ["N", "V", "V", "", "S"]
    episodes = [(own.name, own.start_s, own.stop_s) for own in review.annotation.rhythms]
    assert {("vt", 5.5, 7.5), ("unreadable", 7.5, 8.5)} < set(episodes)
    assert review.annotation.rhythms[-1] == ecg.Episode("vf", 10.5, 12, None, 0.75)
    assert review.corrections == 6


@pytest.mark.parametrize("given", [True, False])
def test_added_beats_resume_under_the_same_indices(start, visit, path, given):
    beats = np.delete(visit.beats, [7, 90])
    first, other = start(journal=path, beats=beats), start(journal=path, beats=beats)
    first.refresh()
    first.correct(first.add(visit.beats[90]), "F")
    first.correct(first.add(visit.beats[7]), None)
    other.refresh()
    for second in (other, start(journal=path, beats=beats if given else None)):
        assert decided(second) == {398: "F", 399: ""}
        np.testing.assert_array_equal(second.annotation.samples, first.annotation.samples)
        assert second.belief(399) == first.belief(399)
        assert second.belief(89) == first.belief(89)


@contextmanager
def full_disk(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only(folder):
    user = os.geteuid()
    folder.chmod(0o555)
    # Permissions do not bind root.
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.parametrize(("trouble", "cause"), [(full_disk, "is full"), (read_only, "read-only")])
def test_a_correction_that_cannot_be_saved_is_not_made(start, trouble, cause):
    with tempfile.TemporaryDirectory() as folder:
        review = start(journal=Path(folder, "visit.review"))
        review.correct(3, "V")
        before = review.annotation
        for change in (lambda: review.correct(4, "S"), review.undo):
            with pytest.raises(OSError, match=f"visit.review: .*{cause}"), trouble(Path(folder)):
                change()
        assert review.annotation is before
        assert decided(start(journal=review.journal.path)) == {3: "V"}
        review.correct(5, "F")
        assert decided(start(journal=review.journal.path)) == {3: "V", 5: "F"}


def test_a_deleted_journal_is_noticed(start, path):
    review = start(journal=path)
    path.unlink()
    with pytest.raises(OSError, match="missing"):
        review.correct(3, "V")
    assert review.corrections == 0


def after(step):
    """The labels that stand after some steps: six corrections, then six undos, and so on."""
    lap, place = divmod(step, 12)
    return {(7 * lap + n) % 400: "NSVFQ"[(lap + n) % 5] for n in range(min(place, 12 - place))}


def work(review, first_step, pipe):
    for step in itertools.count(first_step):
        if added := after(step + 1).items() - after(step).items():
            review.correct(*added.pop())
        else:
            review.undo()
        os.write(pipe, b".")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_moment_loses_no_acknowledged_correction(start, path):
    review, rng = start(journal=path), np.random.default_rng(0)
    step = in_mid_write = 0
    for _ in range(200):
        reader, writer = os.pipe()
        began = time.monotonic()
        if not (child := os.fork()):
            try:
                work(review, step, writer)
            finally:
                os._exit(1)
        os.close(writer)
        with os.fdopen(reader, "rb") as acknowledgements:
            assert acknowledgements.read(1)
            time.sleep(rng.uniform(0, time.monotonic() - began))
            os.kill(child, signal.SIGKILL)
            assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
            step += 1 + len(acknowledgements.read())
        in_mid_write += Path(f"{path}-journal").exists()
        review.refresh()
        # The step that was under way is there whole, or not at all.
        step += decided(review) != after(step)
        assert decided(review) == after(step)
    assert in_mid_write
    assert decided(start(journal=path)) == after(step)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\lab\ecg\a b.review"), "file:////lab/ecg/a%20b.review"),
        (PureWindowsPath(r"C:\ecg\a.review"), "file:///C:/ecg/a.review"),
        (PurePosixPath("/ecg/a?.review"), "file:///ecg/a%3F.review"),
    ],
)
def test_sqlite_is_given_no_host(path, uri):
    assert _uri(path) == uri
