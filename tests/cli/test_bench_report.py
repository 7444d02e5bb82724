"""The tables, the worst ratios and the chart that the benchmark suite makes from its results."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from program import PROGRAM, ROOT

sys.path.append(str(ROOT / "bench"))
from suite import report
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


def test_a_filtered_run_keeps_the_other_results(tmp_path):
    (shrunk := tmp_path / "shrunk-32").mkdir()
    RESULTS.save(shrunk / "results.json")
    options = ["--shrink", "32", "--filter", "^(cone/CPU.*tilted|formats/From EDF$)", "--no-peers", "-o", tmp_path]
    folders = ["--ram", tmp_path, "--disk", tmp_path]
    subprocess.run([sys.executable, "-B", "-m", "suite", PROGRAM, *options, *folders], cwd=ROOT / "bench", check=False)
    rows = list(Results.load(shrunk / "results.json").rows.values())
    assert rows[: len(ROWS)] == ROWS
    assert [(row.group, row.errors, row.seconds > 0) for row in rows[len(ROWS) :]] == [
        ("cone", [], True),
        ("formats", [], True),
    ]
    assert "| From EDF |" in (shrunk / "tables.md").read_text(encoding="utf-8")
