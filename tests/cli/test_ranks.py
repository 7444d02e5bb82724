"""Any number of ranks and devices give one volume."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from interruptions import (
    SLICES,
    assert_same_but_for_rounding,
    differing,
    kill_after,
    on_one_core,
    recorded,
    start,
    take_outputs,
    wait_until,
)
from program import PROGRAM, command, raymill, read_volume, refused

CORRECTIONS = "--zingers 0.1 --stripes vo --polynomial 0,1,0.1 --unsharp 0.5 --mask"
PHASE = {"parallel": "--pixel-size 1um --paganin-length 6um", "cone": "--paganin-length 3mm"}
ONE_HOST = "--mca btl self,vader --mca oob_tcp_if_include lo"

needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI's mpirun is not installed")


def mpirun(ranks, network=ONE_HOST):
    return f"mpirun --oversubscribe --allow-run-as-root --bind-to none --mca pml ob1 {network} -n {ranks}".split()


def launch(words, status=0):
    no_delay = os.environ | {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
    result = subprocess.run(words, env=no_delay, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)
    assert result.returncode == status, result.stderr
    return result


def errors_in(stderr):
    return [line for line in stderr.splitlines() if line.startswith("raymill: ") and ": warning: " not in line]


def results():
    report = json.loads(Path("report.json").read_text())
    return np.load("rec.npy"), [report[key] for key in ("center", "repaired_samples", "clipped_samples")]


@needs_mpi
@pytest.mark.parametrize("geometry", ["parallel", "cone"])
def test_ranks_and_devices_change_nothing(jobs, geometry):
    job = [*(part for part in jobs[geometry] if part != "--memory 8M"), CORRECTIONS, PHASE[geometry]]
    job.append("-o rec.npy --overwrite --report report.json --devices")
    raymill(*job, "cpu")
    volume, facts = results()
    for launcher, devices in [([], "cpu,cpu,cpu"), (mpirun(1), "cpu,cpu"), (mpirun(2), "cpu,cpu"), (mpirun(4), "cpu")]:
        assert len(launch([*launcher, *command(*job, devices)]).stdout.splitlines()) == 1
        assert_same_but_for_rounding(results()[0], volume)
        assert results()[1] == facts


@needs_mpi
@pytest.mark.parametrize("output", ["rec.zarr --type uint16", "rec.vol --preview rec.png", "rec.h5", "rec --rows 5:8"])
def test_ranks_write_the_same_files(jobs, output):
    job = [*jobs["parallel"], "--devices cpu -o", output]
    raymill(*job)
    expected = take_outputs()
    assert "on 4 ranks" in launch([*mpirun(4), *command(*job)]).stderr
    assert differing(take_outputs(), expected) == []


@needs_mpi
def test_a_failed_rank_is_named_once(jobs):
    small_disk = ["sh", "-c", 'ulimit -f 16384; exec "$0" "$@"']
    job = command(*jobs["parallel"], "--devices cpu -o rec.npy")
    result = launch(
        [*mpirun(1, f"{ONE_HOST} --mca btl_vader_segment_size 2097152"), *job, ":", "-n", "1", *small_disk, *job], 1
    )
    [error] = errors_in(result.stderr)
    assert "rank 1 on" in error
    assert "too large" in error
    assert take_outputs() == {}


@needs_mpi
def test_a_failed_rank_then_resume(on_ram_disk, jobs):
    job = [*jobs["cone"], "--devices cpu --resume -o rec"]
    raymill(*job)
    expected = read_volume("rec")
    take_outputs()
    assert kill_after(1, *job)
    obstacle = Path(f"rec.partial/new/slice_{SLICES - 1:05}.tif")
    obstacle.mkdir()
    [error] = errors_in(launch([*mpirun(2), *command(*job)], 1).stderr)
    assert [fact for fact in ("rank 1 on", obstacle.name, f"keeps {recorded()}", "--resume") if fact not in error] == []
    obstacle.rmdir()
    raymill(*job)
    assert_same_but_for_rounding(read_volume("rec"), expected)  # Ranks divide the memory, and so cut other slabs.


@needs_mpi
@pytest.mark.parametrize("victim", [0, 1])
def test_a_killed_rank_then_resume(on_ram_disk, jobs, tmp_path, victim):
    job = [*jobs["parallel"], "--devices cpu --oversample 8 --precision high --resume -o rec.zarr"]
    raymill(*job)
    expected = take_outputs()
    tell = ["sh", "-c", 'echo $$ > "$0/$OMPI_COMM_WORLD_RANK"; exec "$@"', tmp_path]
    with start([*mpirun(2), *tell, *command(*job)], stdin=subprocess.DEVNULL, preexec_fn=on_one_core) as process:
        wait_until(recorded, process)
        os.kill(int((tmp_path / str(victim)).read_text()), signal.SIGKILL)
        _, stderr = process.communicate(timeout=120)
    assert process.returncode != 0
    assert len(errors_in(stderr)) <= 1
    assert not Path("rec.zarr").exists()
    assert 0 < recorded() < SLICES
    assert "resuming" in launch([*mpirun(3), *command(*job)]).stderr
    assert differing(take_outputs(), expected) == []


@needs_mpi
def test_other_commands_and_bad_usage_speak_once(scan):
    assert launch([*mpirun(2), *command("info", scan)]).stdout == raymill("info", scan).stdout
    [error] = errors_in(launch([*mpirun(2), *command("recon absent.h5 -o rec")], 2).stderr)
    assert "absent.h5" in error
    [error] = errors_in(launch([*mpirun(1), *command("devices"), ":", "-n", "1", *command("info", scan)], 2).stderr)
    assert "RAYMILL_MPI=off" in error


def test_ranks_without_the_module_do_not_race(scan, tmp_path_factory):
    if not PROGRAM.read_bytes().startswith(b"\x7fELF"):
        pytest.skip("the program is started by a script, so its library cannot be moved away from the module")
    alone = tmp_path_factory.mktemp("alone")
    for library in PROGRAM.parents[1].glob("lib/**/libraymill.so.*"):
        shutil.copy(library, alone)
    launched = {"env": os.environ | {"SLURM_STEP_NUM_TASKS": "4", "LD_LIBRARY_PATH": str(alone)}}
    refused("recon", scan, "-o rec", saying=["4 ranks", "MPI is missing"], **launched)
    launched["env"]["RAYMILL_MPI"] = "off"
    raymill("recon", scan, "-o rec", **launched)


@pytest.fixture
def two_hosts():
    """Two network namespaces with a cable between them and no way out, by their addresses."""
    hosts = {f"10.77.0.{number}": f"raymill-{os.getpid()}-{number}" for number in (1, 2)}
    first, second = hosts.values()
    steps = [f"netns add {name}" for name in hosts.values()]
    steps.append(f"-n {first} link add cable type veth peer name cable netns {second}")
    for address, name in hosts.items():
        steps += [
            f"-n {name} {step}" for step in (f"addr add {address}/24 dev cable", "link set cable up", "link set lo up")
        ]
    if not shutil.which("ip"):
        pytest.skip("iproute2 is not installed")
    try:
        for step in steps:
            result = subprocess.run(["ip", *step.split()], capture_output=True, text=True)
            if result.returncode != 0:
                pytest.skip(f"network namespaces need root's rights: {result.stderr.strip()}")
        yield hosts
    finally:
        for name in hosts.values():
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


@needs_mpi
def test_two_hosts(jobs, two_hosts, tmp_path_factory):
    job = [*jobs["parallel"], "--devices cpu --type uint16 -o rec.zarr"]
    raymill(*job)
    expected = take_outputs()
    first, second = two_hosts.values()
    agent = tmp_path_factory.mktemp("agent") / "agent"
    agent.write_text(f'#!/bin/sh\nshift\nexec ip netns exec {second} unshare --uts sh -c "hostname second; $*"\n')
    agent.chmod(0o755)
    network = "--mca btl self,tcp --mca btl_tcp_if_include cable --mca oob_tcp_if_include cable"
    places = ",".join(f"{address}:2" for address in two_hosts)
    launcher = ["ip", "netns", "exec", first, *mpirun(4, network), "--mca", "plm_rsh_agent", agent, "--host", places]
    result = launch([*launcher, "sh", "-c", 'hostname; exec "$0" "$@"', *command(*job)])
    assert result.stdout.splitlines().count("second") == 2
    assert differing(take_outputs(), expected) == []


@needs_mpi
@pytest.mark.parametrize(("slices", "ranks"), [(3, 3), (13, 4)])
def test_a_pyramid_spans_the_ranks(tmp_path_factory, slices, ranks):
    wide = tmp_path_factory.mktemp("wide") / "wide.h5"
    raymill(f"simulate parallel --views 20 --rows {slices} --columns 1030 -o", wide)
    job = ["recon", wide, "--center 514.5 --method direct --devices cpu -o rec.zarr"]
    raymill(*job)
    expected = take_outputs()
    launch([*mpirun(ranks), *command(*job)])
    files = take_outputs()
    assert files.keys() == expected.keys()
    for level in "01234":
        chunks = [name for name in files if Path(name).match(f"rec.zarr/{level}/*/*/*")]
        assert_same_but_for_rounding(
            *(np.frombuffer(b"".join(map(each.get, chunks)), "f4") for each in (files, expected))
        )


@needs_mpi
def test_mpi_is_started_only_once():
    """A second start is an error that would end the caller's process."""
    module = Path(PROGRAM).resolve().parents[1] / "lib/raymill-mpi.so"
    Path("twice.py").write_text(f"""import ctypes
mpi = ctypes.CDLL({str(module)!r}, ctypes.RTLD_GLOBAL)
mpi.raymill_mpi_join.restype = ctypes.c_char_p
seat = (ctypes.c_int * 4)()
assert mpi.raymill_mpi_join(seat) is None and seat[1] == 2
assert b"only once" in mpi.raymill_mpi_join(seat)
mpi.raymill_mpi_leave()
assert b"only once" in mpi.raymill_mpi_join(seat)
print("refused")
""")
    assert launch([*mpirun(2), sys.executable, "twice.py"]).stdout.count("refused") == 2
