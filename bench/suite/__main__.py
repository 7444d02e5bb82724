"""Times every feature beside its floor, its best installed peer and a tuned neighbour, and makes tables and a chart."""

import argparse
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .bench import Bench, Case
from .groups import commands, ct, devices, features, files, vision
from .processes import run
from .report import duration, update_docs, write_report
from .results import Results, Row
from .warm_up import warm_up

GROUPS: dict[str, Callable[[Bench], Iterator[Case]]] = {
    "fourier": ct.fourier,
    "direct": ct.direct,
    "parallel-files": files.parallel_files,
    "cone": ct.cone,
    "registration": vision.registration,
    "register-files": commands.register_files,
    "hog": vision.hog,
    "formats": files.formats,
    "sizes": files.sizes,
    "projectors": ct.projectors,
    "corrections": ct.corrections,
    "center": ct.center,
    "small-jobs": commands.small_jobs,
    "cone-files": commands.cone_files,
    "features": features.features,
    "devices": devices.commands,
    "disk": files.disk,
    "large": commands.large,
}


@contextmanager
def noting_errors(row: Row, who: str) -> Iterator[None]:
    """What is not installed is no error."""
    try:
        yield
    except ModuleNotFoundError as error:
        print(f"    without {who}: {error}")
    except (Exception, SystemExit) as error:  # A peer may call exit().
        row.errors.append(" ".join(f"{who}: {error!r}".split()))
        print(f"    {row.errors[-1]}")


def measure(bench: Bench, group: str, case: Case, with_peers: bool) -> Row:
    row = Row(group, case.label, case.work, case.neighbour.label if case.neighbour else None, case.headline)
    with noting_errors(row, "raymill"):
        timing = case.time()
        row.seconds, row.note = timing.seconds, timing.note
    if row.seconds is None:
        return row
    with noting_errors(row, "the floor"):
        row.floor = case.floor() if case.floor else None
    for peer in case.peers if with_peers else ():
        with noting_errors(row, peer.name):
            row.peers[peer.name] = bench.time_peer(peer)
    return row


def run_cases(bench: Bench, options: argparse.Namespace, results: Results, path: Path) -> None:
    def is_chosen(group: str, case: Case) -> bool:
        return case.device in bench.devices and re.search(options.filter, f"{group}/{case.label}") is not None

    start = time.monotonic()
    names = [f"{group}/{case.label}" for group, cases in GROUPS.items() for case in cases(bench)]
    if options.peers:
        warm_up(bench, [case for group, cases in GROUPS.items() for case in cases(bench) if is_chosen(group, case)])
    results.machine = {"Version": run(bench.program, "--version").said.strip(), **bench.devices}
    results.machine |= {name: f"{rate / 1e9:.0f} GB/s" for name, rate in bench.rates.items()}
    for group, cases in GROUPS.items():
        for case in filter(lambda case: is_chosen(group, case), cases(bench)):
            print(f"{time.monotonic() - start:5.1f} {group}/{case.label}", flush=True)
            row = measure(bench, group, case, options.peers)
            if row.seconds is None and not row.errors:
                continue
            print(f"      {duration(row.seconds)}", *(f"| {name} {duration(s)}" for name, s in row.peers.items()))
            if not options.peers and row.name in results.rows:
                row.peers = results.rows[row.name].peers
            if row.headline and options.shrink > 1:
                row.headline += f", shrunk {options.shrink} times"
            results.rows[row.name] = row
            results.arrange(names)
            results.save(path)
        bench.end_group()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="suite", description=__doc__)
    parser.add_argument("program", type=Path, help="raymill, with raymill_bench beside it")
    parser.add_argument("-o", "--output", type=Path, default=Path("bench-results"), help="the folder of results")
    groups = ", ".join(GROUPS)
    parser.add_argument(
        "--filter", default="^(?!large/)", help=f"a regular expression for GROUP/CASE. Groups: {groups}"
    )
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="keep the peers' stored times")
    parser.add_argument("--report-only", action="store_true", help="only remake the tables and the chart")
    parser.add_argument("--update-docs", type=Path, metavar="PAGE", help="also rewrite its marked tables and its chart")
    parser.add_argument("--ram", default="/dev/shm", help="a folder on a RAM disk, with 30 GB free")
    parser.add_argument("--disk", default="/var/tmp", help="a folder on a real disk, with 5 GB free")
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes, to try the suite on a small machine")
    options = parser.parse_args()
    if options.update_docs and options.shrink > 1:
        parser.error("--update-docs needs the full sizes")
    return options


def main() -> int:
    options = parse_options()
    if options.shrink > 1:
        options.output /= f"shrunk-{options.shrink}"
    options.output.mkdir(parents=True, exist_ok=True)
    path = options.output / "results.json"
    results = Results.load(path) if path.exists() or options.report_only else Results()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not options.report_only:
            with (
                tempfile.TemporaryDirectory(dir=options.ram) as ram,
                tempfile.TemporaryDirectory(dir=options.disk) as disk,
                tempfile.TemporaryDirectory() as sockets,
            ):
                os.environ["RAYMILL_DAEMON"] = f"{sockets}/daemon"
                with Bench(options.program.absolute(), Path(ram), Path(disk), options.shrink) as bench:
                    run_cases(bench, options, results, path)
    except KeyboardInterrupt:
        print("Stopped early")
    write_report(results, options.output)
    print(f"The tables, the worst ratios and the chart are in {options.output}")
    if options.update_docs:
        try:
            update_docs(results, options.update_docs)
        except (OSError, ValueError) as error:
            sys.exit(f"{options.update_docs} was not updated: {error}")
    return int(any(row.seconds is None for row in results.rows.values()))


if __name__ == "__main__":
    sys.exit(main())
