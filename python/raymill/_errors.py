"""Exceptions and warnings, with the engine's messages put in Python's terms."""

from __future__ import annotations

import inspect
import re
import warnings


class Error(RuntimeError):
    """A job failed. The message names the file, keyword or device."""

    __module__ = "raymill"


class InputError(Error, ValueError):
    """The input or the keywords are at fault, so calling again unchanged cannot help."""

    __module__ = "raymill"


class JobWarning(UserWarning):
    """Something that may make a result wrong, or a job slow."""

    __module__ = "raymill"


class MissingFileError(InputError, FileNotFoundError):
    pass


class ExistingFileError(InputError, FileExistsError):
    pass


class AccessError(Error, PermissionError):
    pass


class OutOfMemoryError(Error, MemoryError):
    pass


_KINDS: dict[str, type[Error]] = {
    r"No such file or directory": MissingFileError,
    r"give --overwrite to replace": ExistingFileError,
    r"Permission denied": AccessError,
    r"lower --memory|out of memory": OutOfMemoryError,
}

# Each option's hint, such as `A:B` or `ramp|hann`, which is empty for a switch. The keyword tables fill it in.
HINTS: dict[str, str] = {}

_FLAG = re.compile(r"(?<![^\s(])(--[a-z][a-z0-9-]*|-o)(?![\w/]|\.\w)(:| (\S*[^\s,;.:)]))?")
_NUMBER = re.compile(r"-?[\d.]+(e[-+]?\d+)?|[A-Z]+")


def _as_keyword(match: re.Match[str]) -> str:
    flag, rest, word = match[1], match[2] or "", match[3] or ""
    name = "output" if flag == "-o" else flag[2:].replace("-", "_")
    if name not in HINTS:
        return match[0]
    if rest == ":":
        return f"{name}:"
    if not HINTS[name]:
        return f"{name}=True{in_python_terms(rest)}"
    if _NUMBER.fullmatch(word):
        return f"{name}={word}"
    if word in HINTS[name].split("|") or word in ("cpu", "cuda", "opencl") or re.search(r"[\d:.]", word):
        return f"{name}={word!r}"
    return f"{name}={rest}"


def in_python_terms(text: str) -> str:
    """Turns `--pixel-size 2um` into `pixel_size='2um'`."""
    if "--" not in text and " -o" not in text:
        return text
    text = text.replace("raymill center INPUT --sweep A:B:STEP -o DIR", "find_center(scan, sweep=(A, B, STEP), -o DIR)")
    text = text.replace("--report and ", "")
    return _FLAG.sub(_as_keyword, text)


def exception_for(message: str, is_input: bool) -> Error:
    """What the compiled module raises for one of the engine's exceptions."""
    kinds = (kind for pattern, kind in _KINDS.items() if re.search(pattern, message))
    return next(kinds, InputError if is_input else Error)(in_python_terms(message))


def warn(message: str) -> None:
    """Warns at the line that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(in_python_terms(message), JobWarning, stacklevel=level)
