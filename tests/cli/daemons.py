"""Starts daemons that only one test can reach, and talks to them as docs/daemon.md says."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from program import command, raymill

THROUGH = "(through the daemon)"
LONG_JOB = "simulate parallel --views 6000 --rows 128 --columns 1024 -o long.h5"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@contextlib.contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: "stopped" in Path(f"/proc/{pid}/status").read_text())
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(path))
        self.lines = self.socket.makefile("rb")
        self.greeting = self.hear()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lines.close()
        self.socket.close()

    def say(self, request):
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):  # A refusal may come first.
            self.socket.sendall(request if isinstance(request, bytes) else json.dumps(request).encode() + b"\n")

    def hear(self):
        return json.loads(self.lines.readline())


class Daemon:
    """Commands with `env` reach it."""

    def __init__(self, folder, *options, **popen):
        self.folder = folder
        self.path = folder / "socket"
        self.env = os.environ | {"RAYMILL_DAEMON": str(folder)}
        self.log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        words = command("serve --warm cpu", *options)
        self.process = subprocess.Popen(words, stderr=self.log, **({"env": self.env} | popen))
        eventually(lambda: "serving at" in self.said() or self.process.poll() is not None)
        assert self.process.poll() is None, self.said()

    def said(self):
        return os.pread(self.log.fileno(), 1 << 20, 0).decode(errors="replace")

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def run(self, *parts, **options):
        return raymill(*parts, **({"env": self.env} | options))

    def start(self, *parts):
        return subprocess.Popen(command(*parts), env=self.env, stdout=-1, stderr=-1, text=True)

    def connect(self):
        return Connection(self.path)

    def ask(self, request):
        with self.connect() as connection:
            connection.say(request)
            return connection.hear()

    def submit(self, *parts):
        return self.ask({"op": "submit", "arguments": list(map(str, command(*parts)[1:])), "folder": os.getcwd()})

    def finish(self, answer):
        with self.connect() as connection:
            connection.say({"op": "follow", "id": answer["job"]["id"]})
            return [json.loads(line) for line in connection.lines][-1]["job"]

    def list(self):
        return self.ask({"op": "list"})

    def states(self):
        return [job["state"] for job in self.list()["jobs"]]

    def worker(self):
        return eventually(lambda: self.list()["worker"])
