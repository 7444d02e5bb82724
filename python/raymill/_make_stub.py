"""Prints python/raymill/_typed.pyi, the types of each function's keywords, from the option tables.

PYTHONPATH=build/python python -m raymill._make_stub > python/raymill/_typed.pyi
"""

import inspect
import re

from ._keywords import DOCUMENTED, Option

HEADER = '''"""The types of each function's keywords. _make_stub.py writes this file from the option tables."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import numpy.typing as npt

_Path: TypeAlias = str | os.PathLike[str]
_Range: TypeAlias = str | int | slice | range | tuple[float | None, float | None]
_Numbers: TypeAlias = str | float | Sequence[Any] | npt.NDArray[Any]
_Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
'''

# These also take arrays or types, which their hints do not say.
BEYOND_HINTS = {"shifts": "Any", "type": "npt.DTypeLike"}

# Functions that name one of these among their own parameters use its alias.
ALIASES = ("stripes", "kernel")

TYPES_BY_HINT = {
    r"": "bool",
    r"(PATH|FILE|DIR)\S*": "_Path",
    r"NAME": "str",
    r"LIST": "str | Sequence[str]",
    r"A:B|LO:HI": "_Range",
    r"\S*[,:x]\S*": "_Numbers",
    r"[A-Z]+(\|auto)?": "_Number | str",
}


def type_of(option: Option) -> str:
    if option.name in BEYOND_HINTS:
        return BEYOND_HINTS[option.name]
    if option.is_number and "|" not in option.hint:
        return "int | np.integer[Any]" if option.hint == "N" else "_Number"
    if re.fullmatch(r"[a-z0-9|-]+", option.hint):
        words = dict.fromkeys(option.hint.split("|") + option.hint.replace("-", "_").split("|"))
        return ("bool | " if "on" in words else "") + "Literal[" + ", ".join(f'"{word}"' for word in words) + "]"
    return next(name for pattern, name in TYPES_BY_HINT.items() if re.fullmatch(pattern, option.hint))


def stub() -> str:
    """Keywords that the same functions take form one group, and each function's class inherits its groups."""
    aliases: dict[str, str] = {}
    users: dict[tuple[str, str], list[str]] = {}
    for function, keywords in DOCUMENTED.items():
        name = re.findall(r"_typed\.(\w+)", function.__annotations__["options"])[0]
        for key, option in keywords.options.items():
            if key in ALIASES:
                aliases[key] = f"{key.title()}: TypeAlias = {type_of(option)}\n"
            if key not in inspect.getargs(function.__code__).args:
                users.setdefault((key, type_of(option)), []).append(name)
    groups: dict[tuple[str, ...], list[str]] = {}
    for (key, kind), names in users.items():
        groups.setdefault(tuple(names), []).append(f"    {key}: {kind} | None\n")
    text = HEADER + "".join(aliases.values())
    bases: dict[str, list[str]] = {}
    for number, (group, members) in enumerate(groups.items()):
        text += f"\nclass _G{number}(TypedDict, total=False):\n{''.join(members)}"
        for name in group:
            bases.setdefault(name, []).append(f"_G{number}")
    return text + "\n" + "".join(f"class {name}({', '.join(own)}): ...\n" for name, own in bases.items())


if __name__ == "__main__":
    print(stub(), end="")
