"""The examples, the code in the docs, and the stubs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if "```python\n" in page.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.name)
def test_an_example_runs_and_prints(example, tmp_path):
    done = subprocess.run([sys.executable, example], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout


def program(page):
    """A page's Python blocks and, in a tutorial, the shell blocks between them."""
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            yield code
        elif page.name.startswith("tutorial"):
            # A review serves until it is stopped. tests/review drives one in a browser.
            script = re.sub(r"(?m)^htmrs review .*", "", code)
            yield f"__import__('subprocess').run(['sh', '-ec', {script!r}], check=True)"


@pytest.mark.parametrize("page", PAGES, ids=lambda file: file.name)
def test_the_code_on_a_page_runs(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(program(page))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_the_stub_matches_the_extension():
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "mypy.stubtest",
            "htmrs._core",
            "--mypy-config-file",
            "pyproject.toml",
        ],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
