"""TOML and JSON files that carry a format's version."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError
from lanewise.fileio.files import replacing
from lanewise.fileio.foreign import refuse_foreign_start
from lanewise.fileio.unpacking import plain_suffix, read_start, utf8_text

LARGEST_DOCUMENT = 16 * 2**20  # bytes


def read_document(
    path: Path, kind: str, version: int, largest: int = LARGEST_DOCUMENT
) -> dict[str, Any]:
    """Its fields but for `format`. Errors leave naming the file to the caller."""
    data = read_start(path, largest + 1)
    refuse_foreign_start(data)
    if len(data) > largest:
        raise InputError(f"{kind} may have at most {largest // 2**20} MB")
    is_toml = plain_suffix(path) == ".toml"
    try:
        text = utf8_text(data)
        fields = tomllib.loads(text) if is_toml else json.loads(text, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid {'TOML' if is_toml else 'JSON'} in UTF-8: {error}") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError(f"format is missing: {kind} says format = {version} at its top")
    if not isinstance(format := fields.pop("format"), int):
        raise InputError(f"format must be a whole number without quotes, not {format!r:.40}")
    if format != version:
        raise InputError(f"format {format!r:.40}, but this lanewise reads format {version}")
    return fields


def write_document(path: Path, version: int, fields: Mapping[str, Any]) -> None:
    """As JSON."""
    with replacing(path) as temporary:
        text = json.dumps({"format": version, **fields}, indent=2)
        temporary.write_text(text + "\n", encoding="utf-8")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON's own rule would silently drop all but the last of a repeated key."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key!r} is repeated")
        fields[key] = value
    return fields
