"""The review's routes, and who may use them."""

import asyncio
import gc
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from htmrs._utils.files import explain
from htmrs.ecg.annotation import Annotation
from htmrs.ecg.io.journal import ConflictError
from htmrs.ecg.review.folder import ReviewFolder
from htmrs.ecg.rhythm.findings import Findings
from htmrs.report.recording import recording_report
from htmrs.server.views import Views

HOST = "127.0.0.1"
_BREATH_SECONDS = 0.02
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int = 0) -> socket.socket:
    """A socket on the loopback address. Port 0 is any free one."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise OSError(f"cannot listen on port {port}; choose another ({error.strerror})") from None


class Server:
    """Serves one review. Requests are handled one at a time, so none sees half a correction.

    Attributes:
        url: The page's address, which holds the token.
        ticket_url: Leads there once. Other users can read a browser's command line, so the token
            is kept off it.
    """

    def __init__(self, folder: ReviewFolder, listener: socket.socket) -> None:
        self._folder, self._review, self._listener = folder, folder.review, listener
        self._views = Views(folder)
        self._review.defer()
        port = listener.getsockname()[1]
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        self._token, self._ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{port}/{self._token}/"
        self.ticket_url = f"http://{HOST}:{port}/{self._ticket}/"
        self._static = {
            file.name: (file.read_bytes(), _TYPES[kind])
            for file in files(__package__).joinpath("static").iterdir()
            if (kind := file.name.rpartition(".")[2]) in _TYPES
        }

    def run(self, browser: bool = False) -> None:
        """Serve until interrupted, having opened the page in a `browser` if that is wanted."""
        if browser:
            # Some browsers keep their caller waiting until they close.
            threading.Thread(target=webbrowser.open, args=[self.ticket_url], daemon=True).start()
        app, base = web.Application(middlewares=[self._guard]), f"/{self._token}"
        views = self._views
        readers: dict[str, Callable[..., object]] = {
            "about": views.about,
            "state": self._state,
            "revision": self._revision,
            "beat": views.beat,
            "neighbour": views.neighbour,
            "strip": views.strip,
            "family": views.family,
            "agenda": views.agenda,
            "episode": views.episode,
            "twins": views.twins,
        }
        for name, reader in readers.items():
            app.router.add_get(f"{base}/api/{name}", _reading(reader))
        for name in ("correct", "add", "adopt", "move", "mark", "resize", "undo", "export"):
            app.router.add_post(f"{base}/api/{name}", self._writing(getattr(self, f"_{name}")))
        app.router.add_get(base + "/{name:[a-z.]*}", self._file)
        app.cleanup_ctx.append(self._settling)
        # A full collection of all that is loaded by now would stall one answer in a few.
        gc.freeze()
        web.run_app(app, sock=self._listener, print=None, access_log=None, shutdown_timeout=1)

    async def _settling(self, _: web.Application) -> AsyncIterator[None]:
        """Between requests, do a little of what the review has deferred."""

        async def settle() -> None:
            while True:
                await asyncio.sleep(_BREATH_SECONDS * (10 if self._review.settled else 1))
                # If the recording cannot be read, the page's own requests say so.
                with suppress(OSError, ValueError):
                    self._review.settle(1)
                    self._views.refresh()

        task = asyncio.create_task(settle())
        yield
        task.cancel()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            # Not `or`: a response is an empty mapping, and so false, before aiohttp 3.12.
            refusal = self._refusal(request)
            response = await handler(request) if refusal is None else refusal
        except web.HTTPException as error:
            response = _error(error.status, error.reason)
        except ConflictError:
            self._views.refresh()
            response = _error(409, "The review was changed in another tab. Look again.")
        except (ValueError, TypeError, OverflowError) as error:
            response = _error(400, str(error))
        except OSError as error:
            response = _error(507, explain(error))
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: web.Request) -> web.Response | None:
        host = request.headers.get("Host")
        # Another site can point its own name at this address, or post here from its pages.
        if host not in self._hosts:
            return _error(403, "unknown host")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return _error(403, "unknown origin")
        offered = ascii(request.path.partition("/")[2].partition("/")[0])
        if self._ticket and secrets.compare_digest(offered, ascii(self._ticket)):
            self._ticket = ""
            return web.Response(status=303, headers={"Location": f"/{self._token}/"})
        if not secrets.compare_digest(offered, ascii(self._token)):
            return _error(403, "open the address that htmrs review printed")
        return None

    async def _file(self, request: web.Request) -> web.Response:
        if (found := self._static.get(request.match_info["name"] or "index.html")) is None:
            raise web.HTTPNotFound
        return web.Response(body=found[0], content_type=found[1], charset="utf-8")

    def _writing(self, action: Callable[..., dict[str, Any]]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            arguments = dict(await request.json())
            # The user decided on what the page showed, so that must still be how things stand.
            if arguments.pop("revision", None) != self._revision():
                raise ConflictError
            return web.json_response(action(**arguments) | {"state": self._views.state()})

        return handle

    def _revision(self) -> str:
        self._review.refresh()
        self._views.refresh()
        return self._folder.journal.revision

    def _state(self) -> dict[str, Any]:
        self._review.refresh()
        return self._views.state()

    def _correct(self, beat: int, label: str, family: bool = False) -> dict[str, Any]:
        before = self._review.annotation
        self._review.correct(beat, label, family=family)
        return {"followed": self._views.followed(before, beat)}

    def _add(self, milliseconds: int) -> dict[str, Any]:
        return {"beat": self._review.add(self._views.peak_near(milliseconds))}

    def _adopt(self, samples: list[int]) -> dict[str, Any]:
        return {"beat": self._review.add(*samples)}

    def _move(self, beat: int, sample: int) -> dict[str, Any]:
        self._review.move(beat, sample)
        return {}

    def _mark(self, start: float, stop: float, name: str) -> dict[str, Any]:
        before = self._review.annotation
        self._review.mark(start, stop, name)
        return self._effects(before)

    def _resize(self, within: float, start: float, stop: float) -> dict[str, Any]:
        before = self._review.annotation
        self._review.resize(before.rhythms[self._views.episodes.at(float(within))], start, stop)
        return self._effects(before)

    def _effects(self, before: Annotation) -> dict[str, Any]:
        found = len(self._review.annotation) - len(before)
        return {"followed": self._views.followed(before), "found": found}

    def _undo(self) -> dict[str, Any]:
        marks = [mark for last in self._review.history[-1:] for mark in last.marks]
        span = [sample / self._review.recording.fs for sample in marks[-1][:2]] if marks else None
        return {"beat": self._review.undo(), "span": span}

    def _export(self) -> dict[str, Any]:
        review, folder = self._review, self._folder
        review.settle()
        findings, page = Findings(review.annotation), b""
        if len(findings.annotation):
            given = int(review.decided.sum())
            page = recording_report(findings, folder.name, given=given).html()
        return {"files": [str(path.absolute()) for path in folder.export(page)]}


def _reading(reader: Callable[..., object]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        return web.json_response(reader(**{key: int(text) for key, text in request.query.items()}))

    return handle


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
