"""The manual's links, commands and reference. test_project.py runs its code."""

import importlib
import inspect
import re
import shlex
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

import htmrs
from htmrs.cli import build_app

ROOT = Path(__file__).parent.parent
README, REFERENCE = ROOT / "README.md", ROOT / "docs/api.md"
DOCS = sorted(ROOT.glob("docs/**/*.md"))
HTMRS = typer.main.get_command(build_app())
SUBMODULES = {name for name in htmrs.__all__ if inspect.ismodule(getattr(htmrs, name))}
MODULES = ["htmrs", *(f"htmrs.{name}" for name in sorted(SUBMODULES))]

every_page = pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *DOCS], ids=lambda file: file.name
)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def fences(page):
    return [token for token in tokens(page) if token.type == "fence"]


def links(page):
    """The file and the anchor of each relative link or picture."""
    spans = (span for token in tokens(page) for span in token.children or ())
    for target in (span.attrs.get("href") or span.attrs.get("src") for span in spans):
        if target and "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """What GitHub makes of the headings."""
    found = tokens(page)
    headings = (found[n + 1] for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


def sections():
    """The reference's table rows under each heading, with the code spans of each cell."""
    parts = re.split(r"(?m)^## `?([\w.]+)`?$", REFERENCE.read_text(encoding="utf-8"))
    return {
        heading: [
            [re.findall("`(.*?)`", cell) for cell in row.split("|")[1:]]
            for row in re.findall(r"(?m)^\| `.*", text)
        ]
        for heading, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def commands(command=HTMRS, name="htmrs"):
    yield name, command
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{name} {word}")


def options(command):
    """All the spellings of each option."""
    spellings = ({*each.opts, *each.secondary_opts} for each in command.params)
    return [names for names in spellings if any(name.startswith("--") for name in names)]


def public_names(module):
    if hasattr(module, "__all__"):
        return set(module.__all__) - (SUBMODULES if module is htmrs else set())
    own = inspect.getmembers(module, lambda value: inspect.getmodule(value) is module)
    return {name for name, _ in own if not name.startswith("_")}


@every_page
def test_links_lead_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(DOCS) <= {file for file, _ in links(README)}


@every_page
def test_no_code_is_fenced_so_that_it_escapes_the_tests(page):
    # The neural networks need torch, which the usual test run lacks.
    languages = {"python", "sh", "yaml"} | ({"py"} if page.name == "baselines.md" else set())
    for fence in fences(page):
        assert fence.info in languages
        assert f"\n```{fence.info}\n{fence.content}```" in page.read_text(encoding="utf-8")


@every_page
def test_the_commands_on_a_page_parse(page):
    shell = "".join(fence.content for fence in fences(page) if fence.info == "sh")
    for line in re.findall(r"(?m)^htmrs (.*)", shell):
        command, words = HTMRS, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("htmrs", words).args == []


def test_the_reference_has_exactly_the_public_modules():
    assert set(sections()) == {"Commands", *MODULES}


@pytest.mark.parametrize("name", MODULES)
def test_the_reference_has_exactly_the_public_names(name):
    module = importlib.import_module(name)
    listed = [span.partition("(") for row in sections()[name] for span in row[0]]
    assert {public for public, _, _ in listed} == public_names(module)
    for public, is_call, arguments in listed:
        if is_call:
            parameters = inspect.signature(getattr(module, public)).parameters
            shown = dict(re.findall(r"(\w+)(?:=([^,]+))?[,)](?: |$)", arguments))
            assert list(shown) == [each for each in parameters if each in shown], public
            for parameter, default in shown.items():
                if default:
                    assert default == repr(parameters[parameter].default).replace("'", '"'), public


def test_the_reference_has_exactly_the_commands_and_their_options():
    listed = {
        re.sub(r" \[?[A-Z].*", "", row[0][0]): {span for span in row[1] if span.startswith("--")}
        for row in sections()["Commands"]
        if row[0][0].startswith("htmrs")
    }
    assert set(listed) == set(dict(commands()))
    for name, command in commands():
        # The row of `htmrs evaluate` has the options that its protocols share.
        shown = listed[name] | listed.get(name.rpartition(" ")[0], set())
        assert [names for names in options(command) if not names & shown] == [], name
        real = set().union(*(names for _, each in commands(command) for names in options(each)))
        assert listed[name] <= real, name
