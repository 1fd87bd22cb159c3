import importlib
import subprocess
import sys

import htm
import pytest

from htmrs.compat.importer import MODULES


def run(*arguments, **options):
    command = [sys.executable, "-m", "htmrs.compat", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize("name", MODULES)
def test_every_module_imports(name):
    module = importlib.import_module(name)
    assert [getattr(module, public).__name__ for public in module.__all__] == module.__all__


@pytest.mark.parametrize(
    "statement",
    [
        "import htm.advanced.regions",
        "from htm.bindings.engine_internal import Network",
        "from htm.bindings.algorithms import Unknown",
        "htm.bindings.sdr.Unknown",
        "htm.algorithms.Connections().raisePermanencesToThreshold",
    ],
)
def test_a_name_out_of_scope_says_so(statement):
    with pytest.raises((ImportError, AttributeError), match="outside the scope"):
        exec(statement, {"htm": htm})


def test_a_script_runs_as_it_would_under_python(tmp_path):
    (tmp_path / "sibling.py").write_text("from htm.bindings.sdr import SDR")
    (tmp_path / "script.py").write_text(
        "import sys, sibling\nprint(__name__, sys.argv[1:], sibling.SDR(3))\nsys.exit(7)"
    )
    for outcome in (run(tmp_path / "script.py", "-h"), run("-m", "script", "-h", cwd=tmp_path)):
        assert (outcome.returncode, outcome.stdout) == (7, "__main__ ['-h'] SDR( 3 )\n")


@pytest.mark.parametrize("arguments", [[], ["absent.py"], ["-m", "absent.module"]])
def test_a_bad_command_line_gets_one_line(arguments):
    outcome = run(*arguments)
    assert (outcome.returncode, len(outcome.stderr.splitlines())) == (2, 1)
