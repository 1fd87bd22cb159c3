"""What a process that runs jobs holds, and how its death is told."""

from typing import Any

SHARED: dict[str, Any] = {}
"""What this process holds for the runs that it takes part in."""


class CrashError(ChildProcessError):
    """A worker process died."""

    def __str__(self) -> str:
        return "its worker process died, perhaps for lack of memory"
