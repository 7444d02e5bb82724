"""Times a small job as a whole process, alone and through a daemon, and then looks for leaks over many jobs.

Usage: daemon.py PROGRAM [JOBS [SECONDS]]

The many jobs stop early if the whole run would last longer than SECONDS.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLIENTS = 8
ROUNDS = 5


class Bench:
    def __init__(self, program: str, place: Path) -> None:
        self.program = Path(program).resolve()
        self.place = place
        self.env = os.environ | {"RAYMILL_DAEMON": str(place / "daemon")}

    def run(self, words: str) -> str:
        command = [str(self.program), *words.split()]
        return subprocess.run(command, cwd=self.place, env=self.env, capture_output=True, text=True, check=True).stdout

    def time(self, label: str, words: str, repeats: int) -> None:
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            said = self.run(words)
            times.append(1000 * (time.perf_counter() - start))
        print(
            f"{label:<24}median {statistics.median(times):.1f} ms, worst {max(times):.1f} of {repeats}: {said}", end=""
        )


def job(scan: str, client: int = 0) -> str:
    return f"recon {scan}.h5 --center 127.5 -o {scan}{client}.npy --overwrite"


def holdings(pid: int) -> str:
    megabytes = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
    return f"{megabytes:.1f} MB and {len(os.listdir(f'/proc/{pid}/fd'))} files"


def look_for_leaks(bench: Bench, daemon: int, jobs: int, deadline: float) -> None:
    def client(number: int) -> int:
        for done in range(jobs // ROUNDS // CLIENTS):
            if time.monotonic() > deadline:
                return done
            if "through the daemon" not in bench.run(job("slice", number)):
                sys.exit("a job ran alone")
        return jobs // ROUNDS // CLIENTS

    done = 0
    with ThreadPoolExecutor(CLIENTS) as clients:
        for _ in range(ROUNDS):
            start = time.monotonic()
            count = sum(clients.map(client, range(CLIENTS)))
            if count == 0:
                break
            done += count
            rate = count / (time.monotonic() - start)
            worker = json.loads(bench.run("jobs --json"))["worker"]
            print(f"{done:5} jobs, {rate:.0f}/s: daemon {holdings(daemon)}; worker {worker} {holdings(worker)}")


def main(program: str, jobs: str = "5000", seconds: str = "23") -> None:
    deadline = time.monotonic() + float(seconds)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        bench = Bench(program, Path(name))
        for scan, rows in (("slice", 1), ("slab", 16)):
            bench.run(f"simulate parallel --columns 256 --views 360 --rows {rows} -o {scan}.h5")
        bench.time("start of the program", "--version", 10)
        bench.time("16 x 256 x 256, alone", job("slab"), 1)
        with subprocess.Popen([bench.program, "serve"], env=bench.env, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                print(daemon.stderr and daemon.stderr.readline(), end="")
                bench.time("first job", job("slab"), 1)
                bench.time("16 x 256 x 256", job("slab"), 20)
                bench.time("1 x 256 x 256", job("slice"), 20)
                look_for_leaks(bench, daemon.pid, int(jobs), deadline)
            finally:
                daemon.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
