"""Texts that name something in Python: "module:name", and "name(key=value)"."""

import ast
import importlib
import operator
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError

_CALL = re.compile(r"(.+?)\((\s*|\s*\w+\s*=.*)\)", re.DOTALL)
_JSON_WORDS = {"true": True, "false": False, "null": None}


def is_reference(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.]*:[\w.]+", text)) and not Path(text).exists()


def import_object(reference: str) -> Any:
    """What "module:name" stands for. The module may lie in the current folder."""
    module_name, _, name = reference.partition(":")
    folder = str(Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the user's module imports something that is missing
        hint = '. Leave out ".py"' if module_name.endswith(".py") else ""
        raise InputError(
            f"{reference}: no module {module_name!r} here or installed{hint}"
        ) from None
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        raise InputError(f"{reference}: module {module_name!r} has no {name!r}") from None


def split_parameters(text: str) -> tuple[str, dict[str, Any]]:
    """The name, and the values in its brackets. They are parsed, and never run."""
    found = _CALL.fullmatch(text)
    if not found or os.path.exists(text):  # noqa: PTH110 (Path raises on a long text)
        return text, {}
    source = f"f({found[2]})"
    try:
        call = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        call = None
    is_plain = isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args
    keywords = call.keywords if isinstance(call, ast.Call) and is_plain else []
    values = {each.arg: _value(each.value, source) for each in keywords if each.arg}
    if not is_plain or len(values) < len(keywords):
        raise miswritten_parameters(text)
    return found[1].rstrip(), values


def miswritten_parameters(text: str) -> InputError:
    unpaired = "a bracket is missing: " if text.count("(") != text.count(")") else ""
    return InputError(
        f"{text}: {unpaired}parameters are written name(key=value, key='text'), with each key "
        "once, and with quotes around a path or a 'module:Class'"
    )


def with_parameters(text: str, parameters: Mapping[str, Any]) -> str:
    """The reverse of `split_parameters`. Those that `text` has already are kept."""
    name, own = split_parameters(text)
    listed = ", ".join(f"{key}={value!r}" for key, value in {**parameters, **own}.items())
    return f"{name}({listed})" if parameters else text


def _value(node: ast.expr, source: str) -> Any:
    """A Python literal; anything else is text, as in actions=continuous."""
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        text = ast.get_source_segment(source, node) or ""
        return _JSON_WORDS.get(text, text)
