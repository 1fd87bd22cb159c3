import io
import json
import re
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

import htmrs
from htmrs import report

MARKUP = "<img src=x onerror=alert(1)> $\\frac$"


@pytest.fixture
def folder(seen, model, tmp_path, monkeypatch):
    """A working folder with beats/CLASS/*.png and a trained model."""
    monkeypatch.chdir(tmp_path)
    for number, (picture, label) in enumerate(zip(seen.X[:45], seen.y, strict=False)):
        Path("beats", label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).resize((120 + number, 96 + number)).save(
            f"beats/{label}/{number}.png"
        )
    model.save("model.htmrs")
    return tmp_path


def elements(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.mark.parametrize("options", [[], ["--tune"]])
def test_train_then_classify(cli, folder, options):
    trained = json.loads(cli("train", "beats", "--json", *options).out)
    assert trained["model"] == "beats.htmrs"
    assert sum(trained["classes"].values()) == 45
    results = json.loads(cli("classify", "beats.htmrs", "beats", "--json").out)
    assert [result["label"] for result in results] == [
        Path(result["file"]).parent.name for result in results
    ]
    assert len(results) == 45


def test_classify_flags_a_stranger_and_goes_on_past_a_bad_file(cli, folder):
    Image.new("RGB", (40, 300), "white").save("blank.png")
    Path("bad\x1b.png").write_text("no picture")
    outcome = cli("classify", "model.htmrs", "bad\x1b.png", "blank.png", "beats/N")
    assert outcome.refused("bad\\x1b.png is not a PNG")
    _, blank, *beats = outcome.out.splitlines()
    assert "novel" in blank
    assert {line.split()[1] for line in beats} == {"N"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "nowhere"], "not a folder"),
        (["train", "beats/N"], "at least two classes"),
        (["train", "beats", "-o", "no/such/model.htmrs"], "folder that exists"),
        (["train", "beats", "-o", "notes.txt"], "not written by htmrs"),
        (["train", "beats", "--seed", "x"], "--seed"),
        (["classify", "model.htmrs"], "Missing argument"),
        (["classify", "missing.htmrs", "beats"], "No such file"),
        (["classify", "notes.txt", "beats"], "not an htmrs model"),
        (["classify", "beats", "beats"], "not an htmrs model"),
        (["inspect", "model.htmrs", "-o", "model.htmrs"], "would overwrite"),
        (["evaluate", "pictures", "--data", "nowhere"], "does not exist"),
        (["evaluate", "pictures", "--data", "beats"], "no subfolder named mitdb"),
        (["evaluate", "nonsense"], "No such command"),
        (["demo", "--pictures", "beats"], "not empty"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(cli, folder, arguments, cause):
    Path("notes.txt").write_text("precious")
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    assert cli(*arguments).refused(cause)
    assert {file: file.read_bytes() for file in folder.rglob("*.*")} == before


def test_a_model_replaces_only_one_from_the_same_folder(cli, folder):
    shutil.copytree("beats", "others")
    assert cli("train", "beats").status == cli("train", "beats", "--seed", 1).status == 0
    before = Path("beats.htmrs").read_bytes()
    assert cli("train", "others", "-o", "beats.htmrs").refused("another path")
    assert cli("inspect", "beats.htmrs", "-o", "beats.htmrs", "--force").refused("would overwrite")
    assert Path("beats.htmrs").read_bytes() == before
    assert cli("train", "others", "-o", "beats.htmrs", "--force").status == 0
    assert Path("beats.htmrs").read_bytes() != before


def test_csv_is_in_utf_8_whatever_the_system_prefers(cli, folder, monkeypatch):
    Path("beats/N").rename("beats/Łódź")
    cli("train", "beats")
    monkeypatch.setattr(sys, "stdout", piped := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli("classify", "beats.htmrs", "beats/Łódź", "--csv").status == 0
    piped.flush()
    assert ",Łódź," in piped.buffer.getvalue().decode()


def test_one_unreadable_picture_stops_training(cli, folder):
    Path("beats/N/cut.png").write_bytes(b"\x89PNG")
    assert cli("train", "beats").refused("cut.png")
    assert not Path("beats.htmrs").exists()


def test_the_page_stands_alone_and_keeps_names_as_text(cli, folder):
    Path("beats/N").rename(f"beats/{MARKUP}")
    cli("train", "beats")
    picture = next(Path("beats", MARKUP).iterdir())
    assert cli("inspect", "beats.htmrs", picture).out == "Wrote beats.html\n"
    page = Path("beats.html").read_text()
    images = [attributes for tag, attributes in elements(page) if tag == "img"]
    assert len(images) == 5
    assert all(image["src"].startswith("data:image/png") for image in images)
    assert not re.search("https?:|<script", page)
    assert "&lt;img src=x" in page
    assert "not a medical device" in page


def test_a_deep_poor_or_unlabelled_network_can_be_inspected(seen):
    levels = [htmrs.Level(8, shared=False), htmrs.Level(2, max_distance=0, max_coincidences=5)]
    network = htmrs.Network(levels).fit(seen.X[:20])
    assert "Level 2: The coincidence table is full" in report.inspection_page(network)
    assert isinstance(report.plot_adjacency(network, level=0, node=0), Figure)
    assert isinstance(report.plot_coincidences(network, level=0, node=0), Figure)


def test_the_demo_says_that_it_is_simulated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("demo", "--pictures", "shown")
    assert "simulated" in outcome.out
    assert float(re.search(r"clean +([\d.]+)", outcome.out)[1]) > 98
    assert len(list(Path("shown/simulated").glob("*/*.png"))) == 300
    assert re.search(r"read 12 leads back:\n(\d+) of its \1 beats", outcome.out)
    # Cardiologists marked 509 beats in the real ECG.
    assert 495 < int(re.search(r"(\d+) beats in 0:05:00", outcome.out)[1]) < 515
    assert "Moody &amp; Mark" in Path("htmrs-demo.report.html").read_text()
