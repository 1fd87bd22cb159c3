import http.client
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

GENERAL = Path(__file__).parents[1] / "stored" / "beats-v1.htmrs"


@dataclass
class Served:
    process: subprocess.Popen
    url: str

    def request(self, path, body=None, headers=None):
        """The response and its content. A path that starts with a slash has no token."""
        address = urlsplit(self.url)
        connection = http.client.HTTPConnection(address.netloc, timeout=60)
        target = path if path.startswith("/") else address.path + path
        content = None if body is None else json.dumps(body)
        connection.request("POST" if content else "GET", target, content, headers or {})
        response = connection.getresponse()
        return response, response.read()

    def get(self, name):
        return json.loads(self.request(f"api/{name}")[1])


@pytest.fixture(scope="module")
def serve():
    """Runs `htmrs review` on a record until the module's tests are done."""
    processes = []

    def run(record, folder, browser=None, beats=None):
        command = [sys.executable, "-m", "htmrs", "review", record, "-o", folder]
        command += ["--model", GENERAL, "--browser" if browser else "--no-browser"]
        command += ["--beats", beats] if beats else []
        environment = os.environ | {"BROWSER": browser or ""}
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
        addresses = (re.search(rb"http://\S+", line) for line in processes[-1].stdout)
        return Served(processes[-1], next(filter(None, addresses))[0].decode())

    yield run
    for process in processes:
        process.kill()
        process.communicate()
