"""Starts the viewer, and asks it what its page would."""

import contextlib
import http.client
import json
import signal
import subprocess
import time
from urllib.parse import urlencode, urlsplit

import numpy as np
from program import command


class Viewer:
    def __init__(self, process):
        self.process = process
        self.link = process.stdout.readline().strip()
        assert self.link, process.stderr.read()
        self.port, self.token = urlsplit(self.link).port, urlsplit(self.link).fragment

    def send(self, method, target, headers=None, body=None):
        """The response, with its `body`. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, target, body, {name: text for name, text in headers.items() if text is not None})
            response = connection.getresponse()
            response.body = response.read()
        return response

    def ask(self, method, name, options="", **query):
        """`options` are as on a command line."""
        words = options.split()
        query = urlencode({**query, **dict(zip(words[::2], words[1::2], strict=True))})
        return self.send(method, f"/api/{name}?{query}")

    def json(self, *request, **query):
        response = self.ask(*request, **query)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def ask_picture(self, of, at, options="", **query):
        return self.ask(
            "GET", "picture", options, **{"of": of, "at": at, "lane": 0, "width": 4096, "height": 4096, **query}
        )

    def picture(self, *request, **query):
        response = self.ask_picture(*request, **query)
        assert response.status == 200, response.body
        start = 4 + int.from_bytes(response.body[:4], "little")
        self.header = json.loads(response.body[4:start])
        return np.frombuffer(response.body[start:], "<f4").reshape([self.header[axis]["pixels"] for axis in "yx"])

    def finished_run(self):
        deadline = time.monotonic() + 60
        while (status := self.json("GET", "run"))["state"] == "running" and time.monotonic() < deadline:
            time.sleep(0.02)
        return status


@contextlib.contextmanager
def viewing(*parts):
    """Ctrl-C must end it cleanly."""
    with subprocess.Popen(
        command("view", *parts), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Viewer(process)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0, process.stderr.read()
        finally:
            process.kill()


def refusal(response, status):
    assert response.status == status, response.body
    return response.body.decode()
