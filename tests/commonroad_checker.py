"""CommonRoad's own verdict on solution files. It runs in the environment of `make commonroad`.

    python commonroad_checker.py SCENARIOS SOLUTIONS

prints a JSON object with the name of each solution, and "valid" or what is wrong with it.
"""

import json
import sys
import warnings
from pathlib import Path

from commonroad.common.file_reader import CommonRoadFileReader
from commonroad.common.solution import CommonRoadSolutionReader
from commonroad_dc.feasibility.solution_checker import SolutionCheckerException, valid_solution


def verdict(scenario_file, solution_file):
    scenario, problems = CommonRoadFileReader(str(scenario_file)).open()
    solution = CommonRoadSolutionReader.open(str(solution_file))
    try:
        return "valid" if valid_solution(scenario, problems, solution)[0] else "infeasible"
    except SolutionCheckerException as error:
        return str(error)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scenarios, solutions = map(Path, sys.argv[1:])
    files = sorted(solutions.glob("*.xml"))
    print(json.dumps({each.stem: verdict(scenarios / each.name, each) for each in files}))
