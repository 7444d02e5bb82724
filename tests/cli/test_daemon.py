"""Ordinary commands behave through a daemon as they do alone, and run alone where they could not."""

import contextlib
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from daemons import LONG_JOB, THROUGH, eventually, is_alive, paused
from interruptions import on_one_core, take_outputs
from program import PROGRAM, command, raymill, refused, the_error


def untimed(text):
    return re.sub(r"[\d.,]+ ?[kMG]?(m?s\b|\w+/s)|limited by \w+", "", text.replace(f" {THROUGH}", ""))


def test_every_kind_of_job_gives_the_same_bytes_and_words(daemon, scan, head, tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    raymill("simulate frames --frames 4 -o", inputs / "frames.npy")
    tifffile.imwrite(inputs / "a.tif", np.random.default_rng(0).integers(0, 255, (128, 64), np.uint8))
    jobs = [
        ["recon", Path(os.path.relpath(scan)), "-o slices"],
        ["recon", head.with_suffix(".mha"), "--geometry", head.with_suffix(".xml"), "-o cone.npy"],
        ["rtkfdk -p", head.parent, "-r head.mha -g", head.with_suffix(".xml"), "-o rtk.mha --dimension 16"],
        ["center", scan],
        ["register", inputs / "frames.npy", "-o shifts.csv"],
        ["hog describe", inputs / "a.tif", "--window 64x128 -o hog.npy"],
        ["simulate cone --views 8 --rows 8 --columns 8 -o new.mha"],
    ]
    alone = [raymill(*job) for job in jobs]
    expected = take_outputs()
    served = [daemon.run(*job) for job in jobs]
    assert take_outputs() == expected
    assert daemon.states() == ["done"] * len(jobs)
    for ours, theirs in zip(served, alone, strict=True):
        assert (ours.stdout + ours.stderr).count(THROUGH) == 1
        assert untimed(ours.stdout) == untimed(theirs.stdout)
        assert untimed(ours.stderr) == untimed(theirs.stderr)


def test_rtkfdk_by_its_own_name(daemon, head):
    words = command("-p", head.parent, "-r head.mha -g", head.with_suffix(".xml"), "-o rtk.mha --dimension 16")[1:]
    assert THROUGH in subprocess.check_output([PROGRAM.with_name("rtkfdk"), *words], env=daemon.env, text=True)


def test_each_job_has_its_callers_folder_umask_and_names(daemon, scan, volume):
    for folder, mask in (("a", 0o077), (os.fsdecode(b"caf\xe9"), 0o002)):
        os.mkdir(folder)
        assert THROUGH in daemon.run("recon", scan, "-o", Path(f"{folder}.npy"), cwd=folder, umask=mask).stdout
        made = Path(folder, f"{folder}.npy")
        assert made.stat().st_mode & 0o777 == 0o666 & ~mask
        np.testing.assert_array_equal(np.load(made), volume)
    assert os.readlink(f"/proc/{daemon.worker()}/cwd") == "/"


def test_nothing_of_one_job_reaches_the_next(daemon):
    """Not its options, nor what its input held under the same name."""
    for center, options in ((30, "--filter hann --mask"), (33, "")):
        raymill(f"simulate parallel --views 90 --rows 2 --columns 64 --center {center} -o s.h5 --overwrite")
        assert THROUGH in daemon.run(f"recon s.h5 -o served.npy --overwrite {options}").stdout
    raymill("recon s.h5 -o alone.npy")
    np.testing.assert_array_equal(np.load("served.npy"), np.load("alone.npy"))


def test_bad_input_has_its_status_and_message_and_keeps_the_worker(daemon):
    worker = daemon.worker()
    assert daemon.run("recon absent.h5 -o a", status=2).stderr == raymill("recon absent.h5 -o a", status=2).stderr
    assert (daemon.states(), daemon.worker()) == (["failed"], worker)


def test_a_closed_pipe_fails_only_its_own_job_and_replaces_the_worker(daemon, scan):
    worker = daemon.worker()
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command("recon", scan, "-o a.npy"), stdout=writer, stderr=-1, text=True, env=daemon.env)
    os.close(writer)
    assert result.returncode == 1
    assert "standard output" in the_error(result.stderr)
    assert re.fullmatch(r"b\.npy.*\n", daemon.run("recon", scan, "-o b.npy").stdout)
    assert daemon.states() == ["failed", "done"]
    assert daemon.worker() != worker


def test_a_terminal_gets_the_progress_bar(daemon):
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(
        command("simulate parallel --rows 8 -o s.h5"), stdout=terminal, stderr=terminal, env=daemon.env
    ):
        os.close(terminal)
        with contextlib.suppress(OSError):  # Reading fails once every process has closed it.
            while text := os.read(screen, 4096):
                shown += text
    os.close(screen)
    assert re.search(rb"\rsimulating \[#+\] 100%.*\r\033\[Ks\.h5.*through the daemon", shown)


@pytest.mark.parametrize("how", ["ctrl-c", "killed", "jobs --cancel", "daemon stops"])
def test_a_running_job_is_cancelled(daemon, how):
    worker = daemon.worker()
    with daemon.start(LONG_JOB) as client:
        eventually(Path("long.h5.partial").exists)
        {
            "ctrl-c": lambda: client.send_signal(signal.SIGINT),
            "killed": client.kill,
            "jobs --cancel": lambda: daemon.run("jobs --cancel 1"),
            "daemon stops": daemon.stop,
        }[how]()
        _, stderr = client.communicate(timeout=60)
    if how != "killed":
        assert (client.returncode, the_error(stderr)) == (1, "raymill: cancelled; no output was written")
    if how == "daemon stops":
        assert (daemon.stop(), daemon.path.exists(), is_alive(worker)) == (0, False, False)
    else:
        eventually(lambda: daemon.states() == ["cancelled"])
        assert daemon.worker() == worker
    assert os.listdir() == []


def test_ctrl_c_leaves_the_queue_and_a_stopping_daemon_frees_it(daemon, scan):
    with paused(daemon.worker()):
        daemon.submit("center", scan)
        with daemon.start("recon", scan, "-o a.npy") as client:
            eventually(lambda: daemon.states() == ["running", "queued"])
            client.send_signal(signal.SIGINT)
            assert client.wait(60) == 1
        with daemon.start("recon", scan, "-o b.npy") as client:
            eventually(lambda: daemon.states() == ["running", "cancelled", "queued"])
            daemon.process.terminate()
            stdout, stderr = client.communicate(timeout=60)
    assert (client.returncode, THROUGH in stdout, "running without the daemon" in stderr) == (0, False, True)
    assert sorted(os.listdir()) == ["b.npy", "b.npy.json"]


def test_a_crash_fails_one_job_and_the_queue_goes_on(daemon, scan):
    with daemon.start(LONG_JOB) as client:
        eventually(Path("long.h5.partial").exists)
        waiting = daemon.submit("recon", scan, "-o a.npy")
        os.kill(daemon.worker(), signal.SIGKILL)
        _, stderr = client.communicate(timeout=60)
    assert client.returncode == 1
    assert "worker got signal 9" in the_error(stderr)
    assert daemon.finish(waiting)["state"] == "done"


def test_a_job_that_a_dead_worker_never_started_goes_to_the_next(daemon, scan):
    with paused(worker := daemon.worker()):
        job = daemon.submit("center", scan)
        os.kill(worker, signal.SIGKILL)
    assert daemon.finish(job)["state"] == "done"


def test_a_killed_daemon_takes_its_worker_along_and_can_be_replaced(serve, scan):
    daemon = serve()
    worker = daemon.worker()
    with daemon.start(LONG_JOB) as client:
        eventually(Path("long.h5.partial").exists)
        daemon.process.kill()
        assert client.wait(60) == 1
    eventually(lambda: not is_alive(worker))
    assert os.listdir() == []
    result = daemon.run("recon", scan, "-o a.npy --quiet")
    assert result.stdout == result.stderr == ""
    assert THROUGH in serve().run("recon", scan, "-o b.npy").stdout


def test_an_idle_daemon_gives_back_what_it_holds(serve, scan):
    daemon = serve("--idle 0.1 --idle-memory 1M")
    worker = daemon.worker()
    daemon.run("center", scan)
    eventually(lambda: not is_alive(worker))
    assert THROUGH in daemon.run("center", scan).stderr


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("HDF5_PLUGIN_PATH", "/plugins"),
        ("CUDA_VISIBLE_DEVICES", "GPU-other"),
        ("HOME", "/elsewhere"),
        ("OMPI_COMM_WORLD_SIZE", "1"),
        ("limits", limit_file_size),
        pytest.param(
            "CPU set", on_one_core, marks=pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="1 core")
        ),
        pytest.param("groups", lambda: os.setgroups([4321]), marks=pytest.mark.skipif(os.geteuid(), reason="not root")),
    ],
)
def test_other_surroundings_run_alone_and_jobs_says_why(daemon, scan, name, how):
    options = {"preexec_fn": how} if callable(how) else {"env": daemon.env | {name: how}}
    result = daemon.run("recon", scan, "-o a.npy --devices cpu", **options)
    assert THROUGH not in result.stdout
    notes = [line for line in result.stderr.splitlines() if "daemon" in line]
    assert notes == ([] if "MPI" in name else [f"running without the daemon, since these differ: {name}"])
    assert daemon.run("jobs", **options).stdout.splitlines()[1:] == [
        f"commands started here run alone, since these differ: {name}"
    ]


@pytest.mark.parametrize("option", ["--quiet", "--no-daemon"])
def test_the_note_on_surroundings_can_be_silenced(daemon, scan, option):
    assert "daemon" not in daemon.run("center", scan, option, env=daemon.env | {"HOME": "/elsewhere"}).stderr


def test_niceness_may_differ(serve, scan):
    assert THROUGH in serve(preexec_fn=lambda: os.nice(5)).run("center", scan).stderr


def test_no_daemon_and_other_commands_run_alone(daemon, scan):
    Path("alone.toml").write_text("no_daemon = true")
    for words in (
        ["center", scan, "--no-daemon"],
        ["center", scan, "--config alone.toml"],
        ["info", scan],
        ["devices"],
    ):
        assert daemon.run(*words).stdout
    assert daemon.states() == []


def test_the_callers_own_descriptors_and_pipes_run_alone(daemon, scan, volume):
    shutil.copy(scan, "scan.h5")
    Path("job.toml").write_text("input = 'scan.h5'\noutput = 'a.npy'")
    np.savetxt("angles.txt", np.arange(90) * 2)
    os.symlink("/dev/stdin", "link")
    daemon.run("recon", scan, "-o b.npy --config /dev/stdin", input="quiet = true")
    with open("angles.txt") as angles:
        daemon.run("recon --config job.toml --angles link", stdin=angles)
        daemon.run(f"recon --config job.toml -o c.npy --angles /dev/fd/{angles.fileno()}", pass_fds=[angles.fileno()])
    assert daemon.states() == []
    for name in "abc":
        np.testing.assert_allclose(np.load(f"{name}.npy"), volume, atol=1e-6)


def test_the_default_folder_is_in_the_runtime_folder(serve, scan):
    env = os.environ | {"RAYMILL_DAEMON": "", "XDG_RUNTIME_DIR": str(serve.folder.parent)}
    daemon = serve(env=env)
    assert THROUGH in daemon.run("center", scan, env=env).stderr
    assert THROUGH not in daemon.run("center", scan, env=env | {"RAYMILL_DAEMON": "off"}).stderr
    assert daemon.states() == ["done"]


def test_jobs_lists_follows_and_shows_names_as_text(daemon, scan):
    daemon.submit("recon", scan, "-o", Path("a\033[2J\nb.npy"))
    assert daemon.run("jobs --follow 1").stdout.startswith("a\\x1b[2J\n")
    assert re.fullmatch(
        r" +1  done +[\d.]+ s  api +recon .* a\\x1b\[2J\\x0ab\.npy", daemon.run("jobs").stdout.split("\n")[1]
    )
    assert "already over" in daemon.run("jobs --cancel 1").stdout
    assert "\033" not in daemon.said()
    daemon.submit("recon absent.h5 -o b")
    assert "absent.h5" in daemon.run("jobs --follow 2", status=2).stderr
    refused("jobs --cancel 3", saying=["no job 3"], env=daemon.env)
    daemon.stop()
    refused("jobs", saying=["no daemon", "raymill serve"], status=1, env=daemon.env)


def test_eight_clients_get_their_own_answers_and_leave_no_file_open(daemon, scan, volume):
    def open_files():
        return [len(os.listdir(f"/proc/{pid}/fd")) for pid in (daemon.process.pid, worker)]

    worker = daemon.worker()
    daemon.run("recon", scan, "-o first.npy")
    before = open_files()
    with ThreadPoolExecutor(8) as clients:
        results = list(clients.map(lambda number: daemon.run("recon", scan, f"-o {number}.npy"), range(16)))
    for number, result in enumerate(results):
        assert re.fullmatch(rf"{number}\.npy: .*daemon\)\n", result.stdout)
        np.testing.assert_array_equal(np.load(f"{number}.npy"), volume)
    eventually(lambda: all(now <= then for now, then in zip(open_files(), before, strict=True)))
