"""Times the viewer's replies for a scan of 2048 views and 2048 columns, as a client on loopback sees them.

Usage: viewer.py PROGRAM [SIDE [ROWS [FOLDER]]]
"""

import http.client
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np

PAGANIN = {"--delta-beta": 50, "--energy": "25keV", "--distance": "50mm", "--pixel-size": "2um"}


class Client:
    def __init__(self, link: str, side: int) -> None:
        self.link, self.side = urlsplit(link), side
        self.connection = http.client.HTTPConnection(self.link.netloc, timeout=120)

    def send(self, method: str, name: str, query: dict[str, object]) -> bytes | None:
        """None if the request was dropped."""
        headers = {"Authorization": f"Bearer {self.link.fragment}"}
        self.connection.request(method, f"/api/{name}?{urlencode(query)}", headers=headers)
        response = self.connection.getresponse()
        body = response.read()
        if response.status not in (200, 409):
            raise SystemExit(body.decode())
        return body if response.status == 200 else None

    def run(self, method: str, **query: object) -> dict[str, object]:
        return dict(json.loads(self.send(method, "run", query) or ""))

    def picture(self, of: str, at: int, settings: dict[str, object]) -> bytes | None:
        view = {"lane": 0, "width": self.side // 2, "height": self.side // 2}
        return self.send("GET", "picture", {"of": of, "at": at, **view, **settings})


def report(name: str, request: Callable[[int], object], steps: Iterable[int], seconds: float = 1) -> None:
    times = []
    for step in steps:
        start = time.perf_counter()
        request(step)
        times.append(time.perf_counter() - start)
        if sum(times) > seconds:
            break
    if times:
        median, usual, worst = 1e3 * np.percentile(times, [50, 95, 100])
        print(f"{name:42} median {median:7.1f} ms, 95% {usual:7.1f}, worst {worst:7.1f}, of {len(times)}", flush=True)


def write_counts(path: Path, side: int, rows: int) -> None:
    """A cylinder off the axis, with the same noisy sinogram in every row."""
    offsets = np.linspace(-1, 1, side) - 0.2 * np.cos(np.arange(side) * np.pi / side)[:, None]
    counts = 40_000 * np.exp(-2 * np.sqrt(np.maximum(0.4 - offsets**2, 0)))
    sinogram = (counts + 100 * np.random.default_rng(1).standard_normal(counts.shape)).astype(np.uint16)
    with path.open("wb") as file:
        for view in sinogram:
            file.write(view.tobytes() * rows)


def measure(link: str, side: int, rows: int) -> None:
    client = Client(link, side)
    middle = (side - 1) / 2

    def move_center(step: int, settings: dict[str, Any] | None = None, through: Client = client) -> bytes | None:
        return through.picture("slice", rows // 2, {"--center": middle + step / 20, **(settings or {})})

    report("first slice, with the device's start", move_center, [-1])
    body = move_center(0) or b""
    start = 4 + int.from_bytes(body[:4], "little")
    picture = np.frombuffer(body[start:], "<f4").reshape(side // 2, side // 2)
    inside = picture[side // 5 : -side // 5, side // 5 : -side // 5].mean() * (side - 1) / 2
    print(f"on {json.loads(body[4:start])['devices']}: {len(picture)} pixels a side; the cylinder's 1 is {inside:.3f}")

    report("the same slice: scaling and sending", move_center, [0] * 20)
    report("centre", move_center, range(1, 201), 2)
    report("row", lambda row: client.picture("slice", row, {"--center": middle}), range(min(rows, 30)))
    for name, settings in (("--stripes vo", {"--stripes": "vo"}), ("Paganin", PAGANIN)):
        report(f"turning on {name}", partial(move_center, settings=settings), [0])
        report(f"centre, with {name}", partial(move_center, settings=settings), range(1, 41))
    report("projection", lambda view: client.picture("projection", view, {}), range(20))

    move_center(0)
    with ThreadPoolExecutor(12) as pool:
        burst = list(pool.map(lambda step: move_center(step, through=Client(link, side)), range(1, 13)))
    print(f"of 12 requests at once, {burst.count(None)} were dropped")

    client.run("POST", **{"--center": middle, "output": "volume.npy"})
    while_running = iter(lambda: client.run("GET")["state"] == "running", False)
    report("centre, during reconstruct all", move_center, (step for step, _ in enumerate(while_running, 20)), 5)
    while (status := client.run("GET"))["state"] == "running":
        time.sleep(0.05)
    print(status["message"])
    for axis in range(3):
        plane = partial(client.picture, "volume", settings={"axis": axis})
        report(f"volume, across axis {axis}", plane, range(min(rows, 10)), 0.5)


def main(program: str, side: str = "2048", rows: str = "256", folder: str = "/dev/shm") -> None:
    with tempfile.TemporaryDirectory(dir=folder) as name:
        write_counts(Path(name, "scan.raw"), int(side), int(rows))
        scan = f"scan.raw --raw {side}x{rows}:uint16 --angles 0:180 --flat-level 40000 --quiet"
        command: list[str | Path] = [Path(program).resolve(), "view", *scan.split()]
        with subprocess.Popen(command, cwd=name, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                assert viewer.stdout is not None
                measure(viewer.stdout.readline().strip(), int(side), int(rows))
            finally:
                viewer.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main(*sys.argv[1:])
