"""`python -m htmrs.compat` runs a script or a module as `python` does, with `htm` installed."""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from htmrs.compat import install

USAGE = "usage: python -m htmrs.compat (SCRIPT | -m MODULE) [ARGUMENT ...]"


def refuse(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


def is_module(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ImportError:
        return False


def main() -> None:
    install()
    match sys.argv[1:]:
        case ["-h" | "--help", *_]:
            print(USAGE, "Runs a program written for htm.core on htmrs.", sep="\n\n")
        case ["-m", module, *arguments]:
            if not is_module(module):
                refuse(f"htmrs.compat: there is no module {module!r}")
            sys.argv[1:] = arguments
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *arguments] if not script.startswith("-"):
            if not Path(script).exists():
                refuse(f"htmrs.compat: there is no file {script!r}")
            sys.argv[1:] = arguments
            if not sys.flags.safe_path:
                sys.path[0] = str(Path(script).resolve().parent)
            runpy.run_path(script, run_name="__main__")
        case _:
            refuse(USAGE)


if __name__ == "__main__":
    main()
