"""What jobs tell of their work, and the devices that they can run on."""

from __future__ import annotations

import json
import types
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core
from ._errors import in_python_terms


class Report(types.SimpleNamespace):
    """What a job found, made and timed. Its attributes are the keys of the command's `--report`.

    `vars(report)` gives them as a dictionary, and `str(report)` is a summary for people.
    """

    __module__ = "raymill"

    def __str__(self) -> str:
        return str(vars(self).get("summary") or repr(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def report_from(fields: dict[str, Any]) -> Report:
    for name in ("shape", "scan_shape"):
        if fields.get(name):
            fields[name] = tuple(fields[name])
    if "warnings" in fields:
        fields["warnings"] = [in_python_terms(warning) for warning in fields["warnings"]]
    for fact in fields.get("facts", ()):
        fact["origin"] = in_python_terms(fact["origin"])
    return Report(**fields)


def report_of(core: _core._Report) -> Report:
    return report_from({**json.loads(core.json()), "summary": core.summary()})


class Device(NamedTuple):
    """A CPU or GPU. `id` is what the keyword `devices` takes, and memory is in bytes."""

    id: str
    name: str
    memory: int
    free_memory: int | None
    mode: str
    state: str
    problem: str

    @property
    def usable(self) -> bool:
        return not self.problem


def devices() -> list[Device]:
    """Lists the CPU and every GPU. This starts CUDA, which a process that is forked afterwards cannot use."""
    return [Device(*fields) for fields in _core.devices()]
