"""Record this release for test_promises.py, or compare it bit for bit with a recorded one.

From the repository's root:

    python -m tests.promises.record 0.2.0              # writes tests/fixtures/releases/0.2.0
    python -m tests.promises.record 0.1.0 --compare    # prints each case's largest difference
    python -m tests.promises.record 0.1.0 --correct CASE ...

A recorded release is never recorded again: it is what later releases are held to. Where a wrong
result has been mended, `--correct` stores the case's new values beside the recorded ones.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from .cases import CASES, RELEASES, write_inputs
from .surface import PARTS
from .values import (
    CORRECTIONS,
    differences,
    largest_difference,
    load_corrections,
    load_promises,
    save_cases,
    values,
)


def record(release):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / release.name
        folder.mkdir()
        write_inputs(folder)
        save_cases(folder / "cases.npz.xz", {name: case(folder) for name, case in CASES.items()})
        surface = {name: part() for name, part in PARTS.items()}
        (folder / "surface.json").write_text(json.dumps(surface, indent=0, sort_keys=True) + "\n")
        shutil.copytree(folder, release)


def correct(release, names):
    corrected = {
        name: {key: values(each) for key, each in case.items()}
        for name, case in load_corrections(release).items()
    }
    save_cases(release / CORRECTIONS, corrected | {name: CASES[name](release) for name in names})


def compare(release, prefix):
    """Print how each case differs, and return whether all gave the recorded bits."""
    cases = load_promises(release)
    names, identical = [name for name in cases if name.startswith(prefix)], 0
    for name in names:
        current = CASES[name](release)
        found = differences(cases[name], current, exact=True)
        verdict = f"{largest_difference(cases[name], current):.3g}" if found else "identical"
        print(f"{name:50} {verdict}", *found, sep="\n    ")
        identical += not found
    print(f"{identical} of {len(names)} cases are identical")
    return 0 < identical == len(names)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", help="the name of a folder in tests/fixtures/releases")
    parser.add_argument(
        "--compare",
        nargs="?",
        const="",
        metavar="PREFIX",
        help="compare the cases whose names begin so, or all; exit with 1 if any differs",
    )
    parser.add_argument("--correct", nargs="+", metavar="CASE", choices=CASES)
    arguments = parser.parse_args()
    release = RELEASES / arguments.release
    if arguments.correct:
        correct(release, arguments.correct)
    elif arguments.compare is None:
        if release.exists():
            parser.error(f"{release} is already recorded")
        record(release)
    elif not release.is_dir():
        parser.error(f"{release} is not recorded")
    elif not compare(release, arguments.compare):
        sys.exit(1)


if __name__ == "__main__":
    main()
