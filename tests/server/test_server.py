import asyncio
import json
import time
from urllib.parse import urlsplit

import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request
from learn_a_patient import simulated_visit

from htmrs.ecg.review.folder import ReviewFolder
from htmrs.server.app import Server, listen


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def served(serve, visit, folder):
    """Its stand-in for a browser notes the address that it is given."""
    browser = folder / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {folder}/draft; mv {folder}/draft {folder}/opened')
    browser.chmod(0o755)
    return serve(visit.write(folder), folder, str(browser))


def correction(served, **changes):
    return {"beat": 3, "label": "V", "revision": served.get("revision")} | changes


def test_it_listens_on_loopback_and_names_a_busy_port(visit, tmp_path, cli):
    with listen() as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        assert cli("review", visit.write(tmp_path), "--port", port).refused(f"port {port}")


@pytest.mark.parametrize("path", ["/", "/review.js", "/api/state", "/guess/api/state", "/%C3%A9/"])
def test_nothing_is_served_without_the_token(served, path):
    assert served.request(path)[0].status == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(served, headers):
    revision = served.get("revision")
    assert served.request("api/state", headers=headers)[0].status == 403
    assert served.request("api/correct", correction(served), headers)[0].status == 403
    assert served.get("revision") == revision


def test_a_refusal_holds_where_a_response_is_false(visit, tmp_path, monkeypatch):
    """As it is before aiohttp 3.12."""

    async def status(headers):
        async def handler(_):
            return web.Response()

        request = make_mocked_request("GET", address.path, {"Host": address.netloc} | headers)
        return (await server._guard(request, handler)).status

    monkeypatch.setattr(web.StreamResponse, "__bool__", lambda _: False, raising=False)
    with listen() as listener:
        server = Server(ReviewFolder(visit.write(tmp_path), tmp_path), listener)
    address, cases = urlsplit(server.url), [{}, {"Host": "other.invalid"}, {"Origin": "null"}]
    assert [asyncio.run(status(headers)) for headers in cases] == [200, 403, 403]


@pytest.mark.parametrize("name", ["visit.dat", "visit.review", "../app.py", "..%2Fapp.py", ".."])
def test_no_other_file_is_served(served, name):
    assert served.request(name)[0].status in (403, 404)


def test_the_page_may_load_nothing_from_elsewhere_and_is_not_cached(served):
    response, _ = served.request("")
    assert response.status == 200
    assert response.getheader("Content-Security-Policy").startswith("default-src 'none'")
    assert response.getheader("Cache-Control") == "no-store"


def test_the_browser_gets_an_address_that_works_once(served, folder):
    deadline = time.monotonic() + 30
    while not (folder / "opened").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    ticket, page = (urlsplit(url).path for url in ((folder / "opened").read_text(), served.url))
    assert ticket != page
    assert served.request(ticket)[0].getheader("Location") == page
    assert served.request(ticket)[0].status == 403


@pytest.mark.parametrize(
    "query",
    [
        "beat?index=400",
        "beat?index=x",
        "beat",
        "strip?start=0&stop=999999",
        "family?number=-1&count=1",
        "twins?index=400",
        "episode",
    ],
)
def test_a_bad_question_gets_an_error(served, query):
    assert served.request(f"api/{query}")[0].status == 400


@pytest.mark.parametrize("change", [{"beat": 10**30}, {"beat": "3"}, {"label": 1}, {"more": 1}])
def test_a_bad_correction_is_not_made(served, change):
    revision = served.get("revision")
    assert served.request("api/correct", correction(served, **change))[0].status == 400
    assert served.get("revision") == revision


@pytest.mark.parametrize(
    ("route", "good", "bad"),
    [
        ("mark", {"start": 5, "stop": 9, "name": "af"}, {"name": ["af"]}),
        ("resize", {"within": 7, "start": 1, "stop": 9}, {"stop": 1e300}),
        ("move", {"beat": 0, "sample": 300}, {"sample": -1}),
        ("adopt", {"samples": [100]}, {"samples": []}),
    ],
)
def test_every_change_is_guarded_and_can_be_undone(served, route, good, bad):
    before, path = served.get("state"), f"api/{route}"
    good = good | {"revision": before["revision"]}
    assert served.request(f"/{path}", good)[0].status == 403
    assert served.request(path, good, {"Origin": "null"})[0].status == 403
    assert served.request(path, good | bad)[0].status == 400
    assert served.request(path, good | {"revision": ""})[0].status == 409
    assert served.get("state") == before
    assert served.request(path, good)[0].status == 200
    served.request("api/undo", {"revision": served.get("revision")})
    assert served.get("state") | {"revision": before["revision"]} == before


def test_a_tab_that_is_behind_cannot_undo_the_work_of_another(served):
    stale = correction(served)
    reply = json.loads(served.request("api/correct", stale)[1])
    assert served.request("api/undo", {"revision": stale["revision"]})[0].status == 409
    assert served.get("state") == reply["state"]


def test_stepping_from_beat_to_beat(served):
    def step(beat, query):
        milliseconds = round(1000 * served.get(f"beat?index={beat}")["time"])
        return served.get(f"neighbour?milliseconds={milliseconds}&{query}")

    assert [step(7, f"step={way}") for way in (-1, 0, 1)] == [6, 7, 8]
    assert step(0, "step=-1") is step(399, "step=1") is step(7, "step=1&label=5") is None
    assert step(399, "step=1&label=0") == 0


def test_false_marks_all_over_a_long_recording_are_settled_later(serve, visit, tmp_path):
    served = serve(type(visit)(*simulated_visit(3, beats=6100)).write(tmp_path), tmp_path)
    struck = correction(served, beat=served.get("state")["typical"][0], label="", family=True)
    state = json.loads(served.request("api/correct", struck)[1])["state"]
    assert (state["settled"], state["counts"][-1]) == (False, sum(state["families"][0]))
    deadline = time.monotonic() + 30
    while not served.get("state")["settled"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
