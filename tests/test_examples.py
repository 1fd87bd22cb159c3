"""The examples use only what the reference lists. test_project.py runs them."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def public_names():
    """The reference's modules and their names, in full."""
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for module, section in re.findall(r"(?ms)^## `([\w.]+)`$(.*?)(?=^## |\Z)", text):
        yield module
        for first_cell in re.findall(r"(?m)^\| (`.*?) \|", section):
            yield from (f"{module}.{name}" for name in re.findall(r"`(\w+)", first_cell))


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.name)
def test_an_example_imports_only_public_names(example):
    imported = {name for name in imported_names(example) if name.startswith("htmrs")}
    assert imported
    assert imported <= set(public_names())
