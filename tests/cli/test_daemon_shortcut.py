"""A plain job reaches an idle daemon without loading the library, and no other command is the worse for that."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from daemons import THROUGH, paused
from program import PROGRAM, command, raymill

LOADED = "file=libraymill"


def test_only_what_needs_parsing_loads_the_library(serve, scan, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    daemon = serve()
    for name in ("recon", "center", "rtkfdk", "register", "hog score", "simulate cone", "demo"):
        said = daemon.run(name, "--mistyped", status=2).stderr
        assert (LOADED in said, "mistyped" in said) == (False, True)
    Path("job.toml").write_text("filter = 'hann'")
    for options, loads in (("-o a.npy --center=31.5 --angles -90:90", False), ("-o b.npy --config job.toml", True)):
        result = daemon.run("recon", scan, options)
        assert (THROUGH in result.stdout, LOADED in result.stderr) == (True, loads)


def test_every_spelling_that_rules_the_daemon_out_is_seen(daemon, scan, head):
    Path("alone").write_text("no-daemon")
    os.symlink("/dev/stdin", "link")
    angles = "\n".join(str(2 * view) for view in range(90))
    daemon.run("center", scan, "--No-Daemon")
    daemon.run("center", scan, "--no-daemon=true")
    daemon.run("center", scan, "--angles=link", input=angles)
    rtkfdk = ("rtkfdk -p", head.parent, "-r head.mha -o rtk.mha --dimension 16")
    daemon.run(*rtkfdk, "-g", head.with_suffix(".xml"), "--conf alone")
    with head.with_suffix(".xml").open() as geometry:
        daemon.run(*rtkfdk, "-vglink", stdin=geometry)
    for words in ("recon --help", "hog -h", "--version"):
        assert daemon.run(words).stdout
    assert daemon.states() == []


def test_a_home_that_no_shell_expanded_is_followed(serve, scan, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    os.symlink("/dev/stdin", "link")
    daemon = serve()
    daemon.run("center", scan, "--angles=~/link", input="\n".join(str(2 * view) for view in range(90)))
    assert daemon.states() == []


def test_a_mistake_is_told_alike_and_never_waits_for_other_jobs(daemon, scan):
    alone = raymill("recon --centre 1", status=2).stderr
    assert daemon.run("recon --centre 1", status=2).stderr == alone
    with paused(daemon.worker()):
        daemon.submit("center", scan)
        assert daemon.run("recon --centre 1", status=2).stderr == alone


@pytest.mark.skipif(not (PROGRAM.parents[1] / "CMakeCache.txt").exists(), reason="it copies a build folder's files")
@pytest.mark.parametrize("part", ["bin/raymill", "lib/raymill-commands.so", "lib/libraymill.so.0.1"])
def test_a_change_in_any_part_is_another_build(serve, scan, part):
    for copy in ("served", "other"):
        for name in ("bin/raymill", "lib/raymill-commands.so", "lib/libraymill.so.0.1"):
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(PROGRAM.parents[1] / name, Path(copy, name))
    daemon = serve(executable="served/bin/raymill")

    def said_by(copy):
        words = command("center", scan)
        return subprocess.run(words, executable=f"{copy}/bin/raymill", env=daemon.env, stderr=-1, text=True).stderr

    for copy in ("other", "served"):
        assert THROUGH in said_by(copy)
        Path(copy, part).touch()
        assert "these differ: build\n" in said_by(copy)
