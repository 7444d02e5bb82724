"""Makes things go wrong at a chosen system call of a job, or on a disk of the test's own."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from interruptions import start, wait_until
from program import command

PAGE = os.sysconf("SC_PAGESIZE")


def strace(log, options, path=None):
    """With a path, only calls on that file count. The job stays the caller's child."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    return ["strace", "-D", "-fy", "-o", log, *options.split(), *(["-P", Path.cwd() / path] if path else [])]


def run_traced(options, *parts, path=None, within=()):
    """Returns the finished process, and its calls."""
    with tempfile.NamedTemporaryFile("r") as log:
        words = [*within, *strace(log.name, options, path), *command(*parts)]
        return subprocess.run(words, capture_output=True, text=True, timeout=120), log.read()


@contextlib.contextmanager
def paused(call, *parts, path=None):
    """Holds a job still after its first such call. It has ended after the block, and has its `messages`."""
    with tempfile.NamedTemporaryFile("r") as log:
        tracer = strace(log.name, f"-e trace={call} -e inject={call}:signal=STOP:when=1", path)
        with start([*tracer, *command(*parts)]) as job:
            try:
                wait_until(lambda: "stopped by SIGSTOP" in Path(log.name).read_text(), job)
                assert job.poll() is None, job.stderr.read()
                yield job
            finally:
                wait_until(lambda: job.send_signal(signal.SIGCONT), job)  # Each thread's first call stops it again.
            job.messages = job.stderr.read()


class SmallDisk:
    """A RAM disk of 16 MB, mounted where only jobs that start `within` it see it."""

    def __init__(self, folder):
        script = 'mount -t tmpfs -o size=16m tmpfs "$0" && cd "$0" && echo mounted && exec cat'
        self.holder = start(["unshare", "-rm", "sh", "-c", script, folder], stdin=subprocess.PIPE)
        if not self.holder.stdout.readline():
            pytest.skip(f"cannot mount a disk: {self.holder.communicate()[1]}")
        self.within = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd"]
        self.seen_from_outside = Path(f"/proc/{self.holder.pid}/cwd")

    def remount(self, options):
        subprocess.run([*self.within, "mount", "--options-mode=ignore", "-o", f"remount,{options}", "."], check=True)

    def used_pages(self):
        disk = os.statvfs(self.seen_from_outside)
        return disk.f_blocks - disk.f_bfree
