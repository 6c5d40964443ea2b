"""Fails unless GCC vectorises every loop of math/vectors.hpp, for every instruction set.

    python tests/vectorised.py BUILD

BUILD is a folder in which CMake has built the core. The files that have vector loops are compiled
again with its commands, and GCC's record of what it did with each loop is read.
"""

import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

LOOP = "for_each_(slot|index)"
USE = re.compile(rf"^(?!\s*//).*(?<!void )\b{LOOP}\(")


class Verdict(NamedTuple):
    use: str  # file:line
    function: str  # into which it was inlined; a clone's name ends with its instruction set
    is_vectorised: bool


def uses_in(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return {f"{path.resolve()}:{n}" for n, line in enumerate(lines, 1) if USE.match(line)}


def records_of(entry):
    """GCC's optimisation records for one entry of compile_commands.json."""
    with tempfile.TemporaryDirectory() as folder:
        command = shlex.split(entry["command"])
        command[command.index("-o") + 1] = f"{folder}/out"
        subprocess.run(
            [*command, "-S", "-fsave-optimization-record"], cwd=entry["directory"], check=True
        )
        (path,) = Path(folder).glob("*.json.gz")
        return json.loads(gzip.decompress(path.read_bytes()))[2]


def verdicts_in(records):
    for record in records:
        yield from verdicts_in(record.get("children", []))
        message = str(record["message"][:1])
        is_vectorised = "loop vectorized" in message
        if not is_vectorised and "couldn't vectorize loop" not in message:
            continue
        chain = record.get("inlining_chain", [])
        for callee, caller in pairwise(chain):
            if re.match(rf"void lanewise::{LOOP}\(", callee["fndecl"]):
                site = caller["site"]
                use = f"{Path(site['file']).resolve()}:{site['line']}"
                if Path(site["file"]).name != "vectors.hpp":
                    yield Verdict(use, record["function"], is_vectorised)


def complaints(sources, entries):
    """What is wrong with the loops in the folder `sources`, and the number of those loops."""
    paths = (path for path in sources.rglob("*.?pp") if path.name != "vectors.hpp")
    uses = {use for path in paths for use in uses_in(path)}
    entries = [
        entry
        for entry in entries
        if re.search(f"{LOOP}|LANEWISE_VECTORISED", Path(entry["file"]).read_text("utf-8"))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = set().union(*pool.map(lambda entry: set(verdicts_in(records_of(entry))), entries))
    scalar = [f"{x.use}: stays scalar in {x.function}" for x in found if not x.is_vectorised]
    unseen = [
        f"{use}: GCC reports on no such loop; is it in a LANEWISE_VECTORISED function?"
        for use in uses - {verdict.use for verdict in found}
    ]
    return sorted(scalar + unseen), len(uses)


if __name__ == "__main__":
    commands = json.loads(Path(sys.argv[1], "compile_commands.json").read_text(encoding="utf-8"))
    wrong, count = complaints(Path(__file__).parents[1] / "cpp", commands)
    if wrong:
        sys.exit("\n".join([*wrong, "Compile with -fopt-info-vec-missed to see why."]))
    print(f"All {count} vector loops are vectorised.")
