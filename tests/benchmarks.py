"""Running a benchmark, and reading what it wrote."""

import csv
import json

import lanewise as lw

TIMINGS = ("plan_time_median", "plan_time_p99")


def read(folder):
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file)), json.loads((folder / "summary.json").read_text())


def benchmark(scenarios, behaviors, folder, **options):
    lw.run_benchmark(scenarios, behaviors, folder, **{"progress": False, "workers": 0} | options)
    return read(folder)


def untimed(rows):
    """Without what depends on the clock or the folder."""
    return [{key: row[key] for key in row.keys() - {*TIMINGS, "command"}} for row in rows]


def assert_equal_results(first, second):
    assert untimed(first[0]) == untimed(second[0])
    for key in ("results", "overall", "comparisons"):
        assert untimed(first[1][key]) == untimed(second[1][key])
