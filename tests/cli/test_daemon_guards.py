"""The daemon's JSON API, its limits, and who may reach it."""

import contextlib
import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest
from daemons import LONG_JOB, THROUGH, eventually, paused
from program import raymill, refused

OTHER_USER = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")


@contextlib.contextmanager
def as_other_user():
    os.seteuid(OTHER_USER)
    try:
        yield
    finally:
        os.seteuid(0)


def reaching(folder):
    return os.environ | {"RAYMILL_DAEMON": str(folder)}


def assert_shunned(folder, scan, cause):
    refused("jobs", saying=[cause], env=reaching(folder))
    result = raymill("center", scan, env=reaching(folder))
    assert cause in result.stderr.splitlines()[0]
    assert THROUGH not in result.stderr


def test_submit_and_follow_in_one_request(daemon, scan, volume):
    with daemon.connect() as connection:
        assert (connection.greeting["protocol"], connection.greeting["pid"]) == (1, daemon.process.pid)
        arguments = ["recon", str(scan), "-o", "é.npy"]
        connection.say({"op": "submit", "arguments": arguments, "folder": os.getcwd(), "follow": True})
        connection.socket.shutdown(socket.SHUT_WR)  # As socat does.
        job = [json.loads(line) for line in connection.lines][-1]["job"]
    assert (job["state"], job["status"], job["source"], job["truncated"]) == ("done", 0, "api", False)
    assert job["stdout"].startswith("é.npy: 5 x 64 x 64")
    assert "90 views" in job["stderr"]
    assert daemon.list()["jobs"][0]["arguments"] == arguments
    np.testing.assert_array_equal(np.load("é.npy"), volume)


def test_a_follower_sees_progress_and_may_leave(daemon):
    job = daemon.submit(LONG_JOB)
    with daemon.connect() as connection:
        connection.say({"op": "follow", "id": 1})
        progress = eventually(lambda: connection.hear()["job"].get("progress"))
    assert progress["pass"] == "simulating"
    assert progress["done"] < progress["total"]
    assert daemon.ask({"op": "cancel", "id": 1})["job"]["state"] == "running"
    assert daemon.finish(job)["state"] == "cancelled"


def test_only_jobs_run(daemon):
    for words, cause in (("serve", "not a job"), ("jobs", "not a job"), ("recon --centre 1", "centre")):
        job = daemon.finish(daemon.submit(words))
        assert (job["status"], cause in job["stderr"]) == (2, True)
    job = daemon.finish(daemon.ask({"op": "submit", "arguments": ["demo"], "folder": os.path.abspath("absent")}))
    assert (job["status"], "absent" in job["stderr"]) == (2, True)


def test_captured_output_and_history_are_bounded(daemon):
    job = daemon.finish(daemon.submit("recon", *(f"absent-{number:0200}.h5" for number in range(400)), "-o {name}.npy"))
    assert (job["status"], job["truncated"], len(job["stderr"])) == (2, True, 32768)
    assert job["stderr"].endswith("399.h5\n")
    for _ in range(205):
        daemon.finish(daemon.submit("--version"))
    assert len(daemon.states()) == 201
    assert daemon.ask({"op": "follow", "id": 1})["code"] == "unknown_job"


def test_bad_requests_are_refused(daemon):
    submit = {"op": "submit", "arguments": ["demo"], "folder": os.getcwd()}
    for request in [
        b"hello\n",
        b"\xff\n",
        b"[" * 100_000 + b"\n",
        [],
        {"op": "dance"},
        {"op": "cancel"},
        {"op": "cancel", "id": 1.5},
        submit | {"arguments": "demo"},
        submit | {"arguments": [5]},
        submit | {"arguments": ["a\0b"]},
        submit | {"arguments": [[1e300]]},
        submit | {"arguments": [[321]]},
        submit | {"more": [{}] * 60_000},
        submit | {"folder": "relative"},
        submit | {"op": "run", "umask": 0},
    ]:
        assert daemon.ask(request)["code"] == "bad_request", request
    assert daemon.states() == []


def test_request_size(daemon):
    largest = b'{"op": "list"}'.ljust(262144)
    assert daemon.ask(largest + b"\n")["jobs"] == []
    for request in (largest + b" \n", largest * 8):
        assert daemon.ask(request) == {"code": "too_large", "error": "a request may have at most 262144 bytes"}


def test_a_full_queue_refuses_programs_and_sends_commands_off_alone(serve, scan):
    daemon = serve("--queue 2")
    with paused(daemon.worker()):
        answers = [daemon.submit("center", scan) for _ in range(4)]
        assert [answer["job"]["ahead"] for answer in answers[:3]] == [0, 1, 2]
        assert answers[3]["code"] == "queue_full"
        assert "running without the daemon: the daemon's queue is full" in daemon.run("center", scan).stderr
    assert daemon.finish(answers[2])["state"] == "done"


def test_connections_are_limited_in_number_and_time_and_a_stuck_job_is_killed(daemon, scan):
    """In one test, since both take five seconds."""
    os.mkfifo("never.toml")
    stuck = daemon.submit("recon --config never.toml")
    writer = os.open("never.toml", os.O_WRONLY)
    daemon.ask({"op": "cancel", "id": 1})
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(daemon.connect()) for _ in range(200)]
        silent[0].say(b'{"op": ')
        with daemon.connect() as surplus:
            assert surplus.greeting["code"] == "busy"
        assert {connection.hear()["code"] for connection in silent} == {"timeout"}
    job = daemon.finish(stuck)
    os.close(writer)
    assert (job["state"], "stopped at once" in job["error"]) == ("cancelled", True)
    assert THROUGH in daemon.run("center", scan).stderr


def test_a_command_does_not_wait_for_a_suspended_daemon(daemon, scan):
    with paused(daemon.process.pid):
        assert "the daemon does not answer" in daemon.run("center", scan).stderr
    assert daemon.states() == []


@pytest.mark.parametrize("name", ["version", "build", "cgroup", "groups", "mounts"])
def test_a_daemon_that_differs_is_sent_nothing(serve, scan, name):
    daemon = serve()
    with daemon.connect() as connection:
        greeting = connection.greeting
    daemon.stop()
    greeting["surroundings"][name] += "other"
    with socket.create_server(str(daemon.path), family=socket.AF_UNIX) as mock, daemon.start("center", scan) as client:
        mock.settimeout(60)
        for _ in ("before parsing", "after it"):
            with mock.accept()[0] as line, contextlib.suppress(BrokenPipeError, ConnectionResetError):
                line.sendall(json.dumps(greeting).encode() + b"\n")
                assert line.recv(1) == b""
        assert client.wait(60) == 0


def test_the_socket_is_private_whatever_the_umask_and_has_one_daemon(serve):
    daemon = serve(umask=0)
    assert [path.stat().st_mode & 0o777 for path in (daemon.folder, daemon.path)] == [0o700, 0o600]
    refused("serve", saying=["already serves"], env=daemon.env)
    assert daemon.states() == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: folder.chmod(0o750), "open to other users"),
        (lambda folder: folder.symlink_to(folder.rename("real").absolute()), "is a link"),
        (lambda folder: (folder / "socket").write_text("precious"), "not a socket"),
        pytest.param(lambda folder: os.chown(folder, OTHER_USER, -1), "another user", marks=needs_root),
    ],
)
def test_an_unsafe_folder_is_refused_by_both_sides(scan, spoil, cause):
    folder = Path("meeting").absolute()
    folder.mkdir(0o700)
    (folder / "lock").touch()
    spoil(folder)
    refused("serve", saying=[cause], env=reaching(folder))
    assert_shunned(folder, scan, cause)


@needs_root
def test_another_user_is_refused_even_if_the_modes_are_opened(daemon, monkeypatch):
    monkeypatch.chdir(daemon.folder)
    daemon.path = "socket"
    with as_other_user(), socket.socket(socket.AF_UNIX) as line, pytest.raises(PermissionError):
        line.connect("socket")
    os.chmod(".", 0o777)
    os.chmod("socket", 0o777)
    with as_other_user(), daemon.connect() as connection:
        assert connection.greeting["code"] == "forbidden"


@needs_root
def test_another_users_socket_or_process_is_shunned(scan):
    os.mkdir("meeting", 0o700)
    with socket.socket(socket.AF_UNIX) as mock:
        mock.bind("meeting/socket")
        with as_other_user():
            mock.listen()
        assert_shunned("meeting", scan, "is served by another user")
        os.chown("meeting/socket", OTHER_USER, -1)
        assert_shunned("meeting", scan, "belongs to another user")
