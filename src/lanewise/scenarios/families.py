"""Scenarios whose parameters take several values, and which therefore stand for a set of cases."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lanewise.common.checks import InputError, whole_number
from lanewise.fileio.reading import naming
from lanewise.scenarios import cases
from lanewise.scenarios.cases import Case, Cases
from lanewise.scenarios.expressions import as_text
from lanewise.scenarios.openscenario.document import BrokenConstraint, Document
from lanewise.scenarios.openscenario.scene import OpenScenario
from lanewise.scenarios.openscenario.variations import read_variation

FIELDS = ("parameters", "cases")  # that any scenario takes, before it becomes a scene


def is_family(fields: Mapping[str, Any]) -> bool:
    return cases.is_varied(fields.get("parameters")) or _variation(fields) is not None


def grid_of(fields: Mapping[str, Any]) -> tuple[dict[str, Any], Cases]:
    """The fields that all cases share, and the axes along which they differ."""
    shared = {key: value for key, value in fields.items() if key not in FIELDS}
    axes = cases.axes_of(fields.get("parameters", {}))
    if variation := _variation(fields):
        return shared | {"file": str(variation[0])}, cases.overridden(variation[1], axes)
    return shared, axes


def cases_of(label: str, fields: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Case]]:
    """The fields that all cases share, and the parameters of each by its label."""
    with naming(label):
        shared, axes = grid_of(fields)
        most = whole_number("cases", fields.get("cases", cases.USUAL_CASES), 1, cases.MOST_CASES)
    faults: list[str] = []

    def is_allowed(case: Case) -> bool:
        if shared.get("name") != OpenScenario.name:
            return True
        with naming(label), naming(file := Path(shared["file"])):
            return _meets_constraints(file, case, faults)

    chosen = cases.chosen_cases(axes, most, is_allowed)
    if not chosen:
        raise InputError(f"{label}: its scenario rules out every case, since {faults[0]}")
    if len(chosen) + len(faults) < (total := math.prod(map(len, axes))):
        warnings.warn(
            f"{label}: {len(chosen):,} of its {total:,} cases were drawn; the field cases sets how "
            "many",
            stacklevel=2,
        )
    varied = varied_names(chosen)
    values = (
        ", ".join(f"{name}={as_text(case[name])}" for name in varied if name in case)
        for case in chosen
    )
    labels = (f"{label} [{each}]" if each else label for each in values)
    return shared, dict(zip(labels, chosen, strict=True))


def varied_names(chosen: list[Case]) -> list[str]:
    """Those of the parameters that differ between cases."""
    names = dict.fromkeys(name for case in chosen for name in case)
    return [name for name in names if len({case.get(name) for case in chosen}) > 1]


def _meets_constraints(file: Path, case: Case, faults: list[str]) -> bool:
    try:
        Document(file, {name: as_text(value) for name, value in case.items()})
    except BrokenConstraint as fault:
        faults.append(str(fault))
        return False
    return True


def _variation(fields: Mapping[str, Any]) -> tuple[Path, Cases] | None:
    if fields.get("name") != OpenScenario.name or not isinstance(fields.get("file"), str | Path):
        return None
    with naming(file := Path(fields["file"])):
        return read_variation(file)
