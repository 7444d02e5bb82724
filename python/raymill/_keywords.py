"""Keywords from the engine's option tables: their names, how a value becomes an option's text, and their help."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ._errors import HINTS, InputError, in_python_terms

Core = TypeVar("Core")
Function = TypeVar("Function", bound=Callable[..., Any])
Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = tuple[tuple[str, bytes], ...]

PATH_TYPES = (str, bytes, os.PathLike)
_PLAIN_TYPES = {str, int, float, bool}

# The keywords that say where any job runs.
RUNNING = ("devices", "memory", "device_memory", "wait_for_gpu")

# Each function that takes keywords, with their table. The stub of their types is made from this.
DOCUMENTED: dict[Callable[..., Any], Keywords[Any]] = {}


class Option(NamedTuple):
    name: str
    hint: str
    is_number: bool
    help: str
    default: str | None


def _joined(option: Option, value: Any, is_item: bool) -> str:
    """Tuples are what a command line writes with colons or an x; lists, what it writes with commas."""
    hint = option.hint
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if option.name == "roi" and any(isinstance(item, slice) for item in value):
        if not all(isinstance(item, slice) for item in value):
            raise InputError(f"roi cannot be {value}; give two slices, as y, x, or two pairs, as x, y")
        value = value[::-1]  # As they would index the image.
    if hint == "WxH":
        separator, value = "x", value[::-1] if option.name.endswith("shape") else value
    elif hint == "WxH:TYPE" and len(value) == 3:
        return "{}x{}:{}".format(*(_text(option, item) for item in value))
    else:
        separator = ":" if isinstance(value, tuple) and ":" in hint and (is_item or "," not in hint) else ","
    return separator.join("" if item is None else _text(option, item, True) for item in value)


def _text(option: Option, value: Any, is_item: bool = False) -> str:
    if is_item and type(value) in (int, float):
        return repr(value)
    if isinstance(value, PATH_TYPES):
        return os.fsdecode(value)
    if option.hint in ("FILE", "PATH", "DIR"):
        raise TypeError(f"{option.name} takes a path, not {type(value).__name__}")
    if isinstance(value, bool | np.bool_):
        if option.is_number:
            raise TypeError(f"{option.name} takes a number, not {value}")
        return "on" if value else "off"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, float | np.floating):
        return repr(float(value))
    if isinstance(value, slice | range):
        if value.step not in (None, 1) or ":" not in option.hint or "STEP" in option.hint:
            raise InputError(f"{option.name} cannot be {value}; its form is {option.hint}")
        return _joined(option, (value.start, value.stop), True)
    if isinstance(value, tuple | list | np.ndarray):
        return _joined(option, value, is_item)
    if isinstance(value, type | np.dtype):
        return str(np.dtype(value).name)
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].dtype):
        return str(value).removeprefix("torch.")
    if hasattr(value, "tolist"):
        return _text(option, value.tolist(), is_item)
    raise TypeError(f"{option.name} cannot be a {type(value).__name__}; its form is {option.hint or 'True or False'}")


@functools.lru_cache(maxsize=256, typed=True)
def _plain_text(option: Option, value: str | float) -> tuple[str, bytes]:
    return option.name, os.fsencode(_text(option, value))


@functools.cache
def options_of(core: Any) -> dict[str, Option]:
    options = [Option(name.replace("-", "_"), *rest) for name, *rest in core.table()]
    for option in options:
        HINTS[option.name] = f"{HINTS[option.name]}|{option.hint}" if HINTS.get(option.name) else option.hint
    return {option.name: option for option in options}


class Keywords(Generic[Core]):
    """The options of one of the compiled module's jobs, or only some of them."""

    def __init__(self, core: Callable[[Texts], Core], only: Iterable[str] | None = None) -> None:
        self.core = core
        self._all = options_of(core)
        self.options = {name: self._all[name] for name in (self._all if only is None else only) if name != "input"}

    def texts(self, keywords: Mapping[str, Any], **own: Any) -> Texts:
        """None leaves an option unset. `own` are the package's settings, which may be any of the job's options."""
        texts = []
        for given, options in ((keywords, self.options), (own, self._all)):
            for name, value in given.items():
                option = options.get(name)
                if option is None:
                    import difflib

                    near = difflib.get_close_matches(name, self.options, 1)
                    raise TypeError(f"unexpected keyword {name!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
                if value is not None:
                    convert = _plain_text if type(value) in _PLAIN_TYPES else _plain_text.__wrapped__
                    texts.append(convert(option, value))
        return tuple(texts)

    def parse(self, keywords: Mapping[str, Any], **own: Any) -> Core:
        return self.core(self.texts(keywords, **own))

    def document(self, function: Function) -> Function:
        """Puts the keywords in the signature and the docstring of a function that takes `**options`."""
        signature = inspect.signature(function)
        named = dict(list(signature.parameters.items())[:-1])
        lines = ["", "", "Keywords", "--------"]
        for name, option in self.options.items():
            named.setdefault(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None))
            default = f", default {option.default}" if option.hint and option.default else ""
            lines += [f"{name} : {option.hint or 'bool'}{default}", f"    {in_python_terms(option.help)}"]
        function.__doc__ = inspect.cleandoc(function.__doc__ or "") + "\n".join(lines)
        function.__signature__ = signature.replace(parameters=list(named.values()))  # type: ignore[attr-defined]
        DOCUMENTED[function] = self
        return function
