"""The examples in the package's docstrings, each module's in an empty folder."""

import doctest
import importlib
from pathlib import Path

import pytest

import htmrs

PACKAGE = Path(htmrs.__file__).parent
MODULES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_a_docstring_gives_what_it_shows(name, tmp_path, monkeypatch):
    if name.startswith("htmrs.baselines"):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    results = doctest.testmod(module, verbose=False, optionflags=doctest.ELLIPSIS)
    assert results.attempted
    assert not results.failed
