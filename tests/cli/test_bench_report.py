"""The tables, the worst ratios and the chart that the benchmark suite makes from its results."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from program import PROGRAM, ROOT

sys.path.append(str(ROOT / "bench"))
from suite import processes, report
from suite.results import Results, Row

ROWS = [
    Row("ct", "tuned", work=100, headline="A <tuned> job", seconds=0.05, floor=2e-5, peers={"slow": 2, "quick": 0.5}),
    Row("ct", "dear", work=10, neighbour="tuned", seconds=0.015, peers={"quick": 0.01}),
    Row("ct", "fair", work=200, neighbour="tuned", seconds=0.15),
    Row("ct", "broken", neighbour="tuned", errors=["raymill: no memory"]),
    Row("files", "orphan", neighbour="tuned", seconds=1234.5),
]
RESULTS = Results({"cpu": "2 cores"}, {row.name: row for row in ROWS})


def test_tables_give_the_best_peer_and_the_cost_of_a_unit_of_work():
    lines = report.tables(RESULTS).splitlines()
    assert "| Case | Time | Floor | Best peer | Speed-up | Relative cost |" in lines
    assert "| tuned | 50 ms | 20 µs | quick, 500 ms | 10 |  |" in lines
    assert "| dear | 15 ms |  | quick, 10 ms | 0.67 | 3 |" in lines
    assert "| broken | failed |  |  |  |  |" in lines
    assert lines[-3:] == ["| Case | Time |", "|---|---|", "| orphan | 1,230 s |"]


def test_the_worst_are_losses_dear_cases_and_errors():
    losses, costs, errors = report.worst(RESULTS).split("## ")[1:]
    assert losses.strip().splitlines()[4:] == ["| 1.5 | ct/dear | 15 ms | quick, 10 ms |"]
    assert costs.strip().splitlines()[4:] == ["| 3 | ct/dear | 15 ms | tuned |"]
    assert "ct/broken: raymill: no memory" in errors


def test_the_chart_draws_times_to_scale():
    chart = ElementTree.fromstring(report.chart(RESULTS))
    _, ours, theirs = (float(bar.get("width")) for bar in chart.findall("{*}rect"))
    assert theirs / ours == pytest.approx(10)
    assert chart.find("{*}text").text == "A <tuned> job: 10 times as fast"


def run_suite(*options):
    command = [sys.executable, "-B", "-m", "suite", PROGRAM, *options]
    return subprocess.run(command, cwd=ROOT / "bench", check=False, capture_output=True, text=True)


def test_a_filtered_run_keeps_the_other_results_in_order(tmp_path):
    (shrunk := tmp_path / "shrunk-32").mkdir()
    later = Row("disk", "Cold TIFF files", seconds=1)
    Results(rows={later.name: later, **RESULTS.rows}).save(shrunk / "results.json")
    cases = "^(cone/CPU.*tilted|formats/From EDF$|devices/CPU, `register`.*daemon)"
    run_suite("--shrink", "32", "--filter", cases, "--no-peers", "-o", tmp_path, "--ram", tmp_path, "--disk", tmp_path)
    *rows, last = Results.load(shrunk / "results.json").rows.values()
    assert [*rows[: len(ROWS)], last] == [*ROWS, later]
    assert [(row.group, row.errors, row.seconds > 0, row.floor > 0) for row in rows[len(ROWS) :]] == [
        (group, [], True, True) for group in ("cone", "formats", "devices")
    ]
    assert "| From EDF |" in (shrunk / "tables.md").read_text(encoding="utf-8")


def test_raymill_takes_the_files_that_the_suite_writes(tmp_path):
    cases = "^(center/64 x 64$|register-files/.*(HDF5|EMPAD)|features/(From a|.*shifts|.*four scans|.*half way))"
    run_suite("--shrink", "32", "--filter", cases, "--no-peers", "-o", tmp_path, "--ram", tmp_path, "--disk", tmp_path)
    rows = Results.load(tmp_path / "shrunk-32/results.json").rows.values()
    assert [(row.errors, row.seconds > 0) for row in rows] == [([], True)] * 12


def test_updating_a_page_rewrites_only_its_marked_tables(tmp_path):
    RESULTS.save(tmp_path / "results.json")
    (page := tmp_path / "docs/page.md").parent.mkdir()
    text = "Before.\n\n<!-- table: files -->\n{}\n| Not marked |\n|---|\n\n<!-- table: files -->\n{}"
    page.write_text(text.format("| Old |\n|---|\n| 1 s |\n", ""))
    run_suite("--report-only", "-o", tmp_path, "--update-docs", page)
    table = "| Case | Time |\n|---|---|\n| orphan | 1,230 s |\n"
    assert page.read_text() == text.format(table, table)
    assert (page.parent / "headlines.svg").read_text(encoding="utf-8") == report.chart(RESULTS)


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("<!-- table: ct -->\n\n<!-- table: hog -->\n| Old |\n", (), "no group hog"),
        ("| Old |\n", (), "marks no table"),
        ("<!-- table: ct -->\n", ("--shrink", "2"), "needs the full sizes"),
    ],
)
def test_a_page_is_kept_if_it_cannot_be_filled(tmp_path, text, options, reason):
    RESULTS.save(tmp_path / "results.json")
    (page := tmp_path / "docs/page.md").parent.mkdir()
    page.write_text(text)
    assert reason in run_suite("--report-only", "-o", tmp_path, "--update-docs", page, *options).stderr
    assert (page.read_text(), list(page.parent.iterdir())) == (text, [page])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_peer_is_credited_with_every_core(monkeypatch):
    monkeypatch.setattr(processes, "CORES", 4)
    monkeypatch.setattr(processes, "warm_seconds", lambda call: call() or 0.5)
    assert processes.shared_seconds(lambda: None, 12) == 1.5
    parent = os.getpid()
    with pytest.raises(RuntimeError, match="process failed"):
        processes.shared_seconds(lambda: os.getpid() == parent or sys.exit(1))
