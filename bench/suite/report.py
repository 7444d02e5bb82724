"""Markdown tables, the list of the worst ratios, and the chart of the headlines."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

from .results import Results, Row

MOST_RELATIVE_COST = 2
MARKED_TABLE = re.compile(r"^<!-- table: (\S+) -->\n(?:\|.*\n?)*", re.MULTILINE)


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def _factor(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.2g}'):,g}"


def _peer(row: Row) -> str:
    return f"{row.best_peer[0]}, {duration(row.best_peer[1])}" if row.best_peer else ""


def _table(headings: Iterable[str], lines: Iterable[Iterable[str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(headings, *lines, strict=True) if any(column[1:])]
    rows = ["| " + " | ".join(row) + " |\n" for row in zip(*columns, strict=True)]
    return rows[0] + "|---" * len(columns) + "|\n" + "".join(rows[1:])


def _group_table(results: Results, group: str) -> str:
    lines = []
    for row in results.rows.values():
        if row.group == group:
            times = duration(row.seconds) or "failed", duration(row.floor), _peer(row)
            lines.append((row.label, *times, _factor(row.speedup), _factor(results.relative_cost(row)), row.note))
    if not lines:
        raise ValueError(f"the results have no group {group}")
    return _table(("Case", "Time", "Floor", "Best peer", "Speed-up", "Relative cost", "Note"), lines)


def tables(results: Results) -> str:
    groups = dict.fromkeys(row.group for row in results.rows.values())
    machine = "".join(f"- {name}: {value}\n" for name, value in results.machine.items())
    return machine + "".join(f"\n## {group}\n\n{_group_table(results, group)}" for group in groups)


def worst(results: Results) -> str:
    rows = results.rows.values()
    losses = [(1 / row.speedup, row.name, _peer(row)) for row in rows if row.speedup and row.speedup < 1]
    costs = [(results.relative_cost(row) or 0, row.name, row.neighbour or "") for row in rows]
    dear = [cost for cost in costs if cost[0] > MOST_RELATIVE_COST]

    def section(title: str, other: str, entries: list[tuple[float, str, str]]) -> str:
        lines = [
            (_factor(ratio), name, duration(results.rows[name].seconds), beside)
            for ratio, name, beside in sorted(entries, reverse=True)
        ]
        return f"## {title}\n\n" + (_table(("Ratio", "Case", "Time", other), lines) if lines else "None.\n")

    errors = "".join(f"- {row.name}: {error}\n" for row in rows for error in row.errors)
    return "\n".join(
        (
            section("Slower than a peer", "Peer", losses),
            section(f"Over {MOST_RELATIVE_COST} times the neighbour's cost for a unit of work", "Neighbour", dear),
            "## Errors\n\n" + (errors or "None.\n"),
        )
    )


def chart(results: Results) -> str:
    """A pair of bars for each headline, with the longer one at full width."""
    width, longest, pitch = 720, 430, 64
    marks = []
    headlines = [row for row in results.rows.values() if row.headline and row.speedup]
    for number, row in enumerate(headlines):
        assert row.seconds is not None
        assert row.best_peer is not None
        top = 26 + number * pitch
        title = f"{row.headline}: {_factor(row.speedup)} times as fast"
        marks.append(f'<text x="16" y="{top}" font-weight="bold">{escape(title)}</text>')
        bars = ((("raymill", row.seconds), top + 7, "#0b62c4"), (row.best_peer, top + 24, "#a9b1ba"))
        for (name, seconds), y, colour in bars:
            length = max(1, longest * seconds / max(row.seconds, row.best_peer[1]))
            marks.append(f'<rect x="16" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>')
            marks.append(f'<text x="{length + 22:.1f}" y="{y + 12}">{escape(name)}, {duration(seconds)}</text>')
    size = f'width="{width}" height="{12 + len(headlines) * pitch}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join((opening, f'<rect {size} fill="white"/>', *marks, "</svg>\n"))


def write_report(results: Results, folder: Path) -> None:
    for name, make in (("tables.md", tables), ("worst.md", worst), ("headlines.svg", chart)):
        (folder / name).write_text(make(results), encoding="utf-8")


def update_docs(results: Results, page: Path) -> None:
    """Rewrites the table under each `<!-- table: GROUP -->`, and the chart beside the page."""
    text, count = MARKED_TABLE.subn(
        lambda mark: f"<!-- table: {mark[1]} -->\n{_group_table(results, mark[1])}", page.read_text(encoding="utf-8")
    )
    if not count:
        raise ValueError("it marks no table")
    page.write_text(text, encoding="utf-8")
    page.with_name("headlines.svg").write_text(chart(results), encoding="utf-8")
