"""Record this release for test_promises.py, or compare it bit for bit with a recorded one.

From the repository's root:

    python -m tests.promises.record 0.2.0              # writes tests/fixtures/releases/0.2.0
    python -m tests.promises.record 0.1.0 --compare    # prints each case's largest difference

A recorded release is never recorded again: it is what later releases are held to.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from .cases import CASES, RELEASES, write_inputs
from .surface import PARTS
from .values import differences, largest_difference, load_cases, save_cases


def record(release):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / release.name
        folder.mkdir()
        write_inputs(folder)
        save_cases(folder / "cases.npz.xz", {name: case(folder) for name, case in CASES.items()})
        surface = {name: part() for name, part in PARTS.items()}
        (folder / "surface.json").write_text(json.dumps(surface, indent=0, sort_keys=True) + "\n")
        shutil.copytree(folder, release)


def compare(release, prefix):
    """Print how each case differs, and return whether all gave the recorded bits."""
    cases = load_cases(release / "cases.npz.xz")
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
    arguments = parser.parse_args()
    release = RELEASES / arguments.release
    if arguments.compare is None:
        if release.exists():
            parser.error(f"{release} is already recorded")
        record(release)
    elif not release.is_dir():
        parser.error(f"{release} is not recorded")
    elif not compare(release, arguments.compare):
        sys.exit(1)


if __name__ == "__main__":
    main()
