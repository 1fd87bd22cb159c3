"""The page in chromium. Where HTMRS_NEEDS_BROWSER is set, a missing browser is a failure."""

import csv
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
import wfdb
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import htmrs

MARKUP = "ECG <img/src=x/onerror=alert(1)>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, name):
        return self.find(f"#{name}").text

    def wait(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def settle(self):
        self.wait(lambda: self.find("body").get_attribute("aria-busy") == "false")

    def open(self, url):
        self.driver.get("about:blank")
        # Reading the log empties it of what an earlier page left.
        self.driver.get_log("browser")
        self.driver.get(url)
        self.settle()

    def press(self, key, shift=False):
        keys = ActionChains(self.driver)
        keys = keys.key_down(Keys.SHIFT) if shift else keys
        keys.send_keys(key).key_up(Keys.SHIFT).perform()
        self.settle()

    def go_to(self, time):
        self.press("g")
        self.press(time + Keys.ENTER)

    def point(self, seconds, at=150, chain=None):
        """Moves the mouse to so many seconds from the paper's middle, `at` pixels from its top."""
        strip = self.find("#strip")
        offset = round(seconds / 9 * strip.size["width"]), at - strip.size["height"] // 2
        return (chain or ActionChains(self.driver, 20)).move_to_element_with_offset(strip, *offset)

    def drag(self, start, stop, at=150):
        self.point(stop, at, self.point(start, at).click_and_hold()).release().perform()
        self.settle()

    def script(self, expression):
        return self.driver.execute_script(f"return {expression}")

    @property
    def beat(self):
        return int(self.text("place").split("№ ")[1].split()[0]) - 1

    @property
    def counts(self):
        counts = self.script("[...document.querySelectorAll('.count')].map(c => +c.textContent)")
        return dict(zip("NSVFQX", counts, strict=True))


@pytest.fixture(scope="module")
def page():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        stop = pytest.fail if os.environ.get("HTMRS_NEEDS_BROWSER") else pytest.skip
        stop("chromium and chromium-driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    offline = "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", offline):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1200,990")
    # Given a driver, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield Page(opened)


def test_from_opening_a_record_to_reading_the_export(page, serve, visit, tmp_path):
    record = visit.write(tmp_path, leads=[MARKUP, "V1"])
    record = record.with_suffix(".hea").rename(tmp_path / "<b>visit.hea")
    served = serve(record, tmp_path)
    page.open(served.url)
    assert page.text("name") == "<b>visit"
    assert MARKUP in page.find("#leads").get_attribute("textContent")
    assert page.script("document.querySelectorAll('b, img').length") == 0
    for canvas in ("strip", "timeline", "overlay", "gallery canvas"):
        pixels = f"document.querySelector('#{canvas}').getContext('2d').getImageData(0, 0, 300, 90)"
        page.wait(lambda pixels=pixels: page.script(f"new Set({pixels}.data).size") > 20)

    right = {label: int((visit.truth == label).sum()) for label in "NSVFQX"}
    assert page.counts != right
    for _ in range(8):
        page.press(visit.truth[page.beat].lower())
    assert page.counts == right

    asked = page.beat
    page.press(" ")
    assert page.beat != asked
    page.press("q", shift=True)
    assert page.counts["Q"] > 1
    page.press("z")
    assert page.counts == right

    strip, scale = page.find("#strip"), page.text("scale")
    page.press("+")
    page.wait(lambda: page.text("scale") != scale)
    shown = page.beat
    ActionChains(page.driver).drag_and_drop_by_offset(
        strip, 400 if shown > 9 else -400, 0
    ).perform()
    strip.click()
    page.wait(lambda: page.beat != shown)
    page.settle()
    false = page.beat
    page.press("x")
    assert page.driver.get_log("browser") == []

    counts = page.counts
    page.driver.refresh()
    page.settle()
    assert (page.beat, page.counts, counts["X"]) == (false, counts, 1)
    served.process.kill()
    served.process.wait()
    page.press("v")
    assert "does not answer" in page.text("error")
    assert page.counts == counts
    page.open(serve(record, tmp_path).url)
    assert (page.text("saved"), page.counts) == ("9 answers saved", counts)

    page.press("e")
    annotations, table, model, _, report = map(Path, page.text("files").splitlines())
    labels = [label for beat, label in enumerate(visit.truth) if beat != false]
    assert wfdb.read_annotations(annotations).symbol == labels
    assert [row["label"] for row in csv.DictReader(table.read_text().splitlines())] == labels
    assert htmrs.load(model).classes == tuple("NSVFQ")
    assert "9 of the marks were labelled in a review" in report.read_text()


def test_a_missed_beat_is_added_with_a_click(page, serve, visit, tmp_path):
    np.savetxt(tmp_path / "beats.txt", np.delete(visit.beats, 21), "%d")
    served = serve(visit.write(tmp_path), tmp_path, beats=tmp_path / "beats.txt")
    page.open(f"{served.url}#20")
    counts = page.counts
    seconds = (visit.beats[21] - visit.beats[20]) / visit.recording.fs + 0.03
    page.point(seconds).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    page.wait(lambda: page.beat == 21)
    page.settle()
    page.press("q")
    page.press("e")
    marks = wfdb.read_annotations(tmp_path / "visit.reviewed")
    assert marks.symbol[21] == "Q"
    np.testing.assert_allclose(marks.sample, visit.beats, atol=4)
    page.press(Keys.ESCAPE)
    page.press("z")
    page.press("z")
    assert page.counts == counts
    assert page.text("error") == ""


def test_an_episode_from_marking_to_export(page, serve, visit, tmp_path):
    record = visit.write(tmp_path)
    header = record.with_suffix(".hea")
    header.write_text(header.read_text().replace("\n", " 23:58:00\n", 1))
    page.open(serve(record, tmp_path).url)
    page.go_to("12:00")
    assert "runs from 23:58:00 to 00:04:03" in page.text("error")
    page.press(Keys.ESCAPE)
    page.press("r")
    page.go_to("0:00:10")
    page.drag(-2, 2, at=8)
    assert page.text("stretch-times").endswith("4.0 s")
    normal = page.counts["N"]
    page.press("v")
    assert page.text("place").startswith("VT of 4.0 s at 00:00:0")
    assert page.counts["N"] < normal
    page.drag(2, 4)
    assert page.text("place").startswith("VT of 6.0 s")
    page.press("u")
    assert page.counts["X"] > 5
    page.press("z")
    assert (page.counts["X"], page.text("stretch-note")[-11:]) == (0, "✓ confirmed")

    page.press("d")
    assert page.text("disclosed") == "23:58:00 to 00:03:00"
    paper = page.find("#disclosure")
    ActionChains(page.driver).move_to_element_with_offset(
        paper, 0, 40
    ).click_and_hold().move_by_offset(0, 70).release().perform()
    page.wait(lambda: page.text("place").startswith("Selection"))
    page.press("a")
    assert page.text("place").startswith("AF of")
    page.press("r")
    page.find("#agenda button").click()
    page.settle()
    left = int(page.text("unconfirmed").split()[0])
    page.press(Keys.ENTER)
    assert int(page.text("unconfirmed").split()[0]) == left - 1
    page.press("c")
    page.drag(0, 1)
    page.wait(lambda: "60/min" in page.text("reading"))
    assert page.driver.get_log("browser") == []

    page.press("e")
    marks = wfdb.read_annotations(tmp_path / "visit.reviewed.rhythms")
    place = marks.aux_note.index("(VT")
    np.testing.assert_allclose(marks.sample[place : place + 2] / 360, [128, 134], atol=0.05)
    rows = list(csv.DictReader((tmp_path / "visit.reviewed.csv").read_text().splitlines()))
    assert {(row["label"], row["source"]) for row in rows if row["rhythm"] == "vt"} == {
        ("V", "rhythm")
    }
    assert "S" not in {row["label"] for row in rows if row["rhythm"] == "af"}
    assert "entricular tachycardia" in (tmp_path / "visit.reviewed.html").read_text()


def test_twins_are_added_and_a_beat_is_moved(page, serve, visit, tmp_path):
    missed = np.flatnonzero(visit.truth == "V")[2:6]
    np.savetxt(tmp_path / "beats.txt", np.delete(visit.beats, missed), "%d")
    served = serve(visit.write(tmp_path), tmp_path, beats=tmp_path / "beats.txt")
    page.open(f"{served.url}#{missed[0] - 1}")
    gap = (visit.beats[missed[0]] - visit.beats[missed[0] - 1]) / 360
    page.point(gap).key_down(Keys.SHIFT).click().key_up(Keys.SHIFT).perform()
    page.wait(lambda: page.text("twins").startswith("3 twins"))
    page.settle()
    page.press("t")
    page.press(Keys.ENTER)
    page.press(Keys.ENTER, shift=True)
    assert sum(page.counts.values()) == len(visit.beats)

    page.open(f"{served.url}#100")
    time = served.get("beat?index=100")["time"]
    page.drag(0, 0.2, at=30)
    page.press(",")
    assert served.get("beat?index=100")["time"] == pytest.approx(time + 0.19, abs=0.015)


def test_the_page_shows_what_is_on_disk_and_no_more(page, serve, visit, tmp_path):
    served = serve(visit.write(tmp_path), tmp_path)
    page.open(served.url)
    counts, beat = page.counts, page.beat
    limits = resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (5000, limits[1]))
    page.press("q")
    assert page.text("error").startswith("Not saved: cannot write")
    assert (page.counts, page.beat, page.text("saved")) == (counts, beat, "0 answers saved")

    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, limits)
    served.request("api/correct", {"beat": 5, "label": "", "revision": served.get("revision")})
    page.wait(lambda: page.counts["X"] == 1)
