"""Progress bars, where standard error is a terminal."""

import io
import sys
import time

import pytest

from htmrs.cli import output


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_only_long_work_shows_a_bar(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(output, "_PATIENCE_S", 60)
    assert list(output.track(range(3), "Counting")) == [0, 1, 2]
    assert not terminal.getvalue()

    def fail_once_shown():
        for _ in output.track(range(1000), "Counting"):
            time.sleep(0.01)
            if "Counting" in terminal.getvalue():
                raise KeyboardInterrupt

    monkeypatch.setattr(output, "_PATIENCE_S", 0)
    with pytest.raises(KeyboardInterrupt):
        fail_once_shown()
    show_cursor = "\x1b[?25h"
    assert show_cursor in terminal.getvalue()
    assert sys.stderr is terminal
