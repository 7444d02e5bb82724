"""The JSON file of results, from which every table is made."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Row:
    group: str
    label: str
    work: float = 1
    neighbour: str | None = None  # The label of the tuned case, in the same group.
    headline: str | None = None
    seconds: float | None = None
    floor: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    note: str = ""
    errors: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.group}/{self.label}"

    @property
    def best_peer(self) -> tuple[str, float] | None:
        return min(self.peers.items(), key=lambda peer: peer[1], default=None)

    @property
    def speedup(self) -> float | None:
        return self.best_peer[1] / self.seconds if self.best_peer and self.seconds else None


@dataclass
class Results:
    machine: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> "Results":
        stored = json.loads(path.read_text())
        rows = (Row(**row) for row in stored["rows"])
        return cls(stored["machine"], {row.name: row for row in rows})

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps({"machine": self.machine, "rows": list(map(asdict, self.rows.values()))}))
        partial.replace(path)

    def arrange(self, names: list[str]) -> None:
        """In this order, whatever the order of the runs. Rows that are not named come first."""
        named = {name: self.rows.pop(name) for name in names if name in self.rows}
        self.rows |= named

    def relative_cost(self, row: Row) -> float | None:
        """Its time for a unit of work, over its neighbour's."""
        tuned = self.rows.get(f"{row.group}/{row.neighbour}")
        if not (tuned and tuned.seconds and row.seconds):
            return None
        return row.seconds / row.work / (tuned.seconds / tuned.work)
