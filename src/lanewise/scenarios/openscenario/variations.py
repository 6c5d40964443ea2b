"""The cases of a <ParameterValueDistribution>."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from lanewise.common.checks import InputError
from lanewise.scenarios.cases import MOST_VALUES, Case, Cases, Span
from lanewise.scenarios.openscenario.document import Document, Node, path_from, read_root

Draw = Callable[[np.random.Generator], float | str]

_MOST_REDRAWS = 10_000


def read_variation(path: Path) -> tuple[Path, Cases] | None:
    """The scenario that a file varies, and how. It is None for any other file."""
    if read_root(path).find("ParameterValueDistribution") is None:
        return None
    distribution = Document(path, {}).root.child("ParameterValueDistribution")
    scenario = path_from(path, distribution.child("ScenarioFile").text("filepath"))
    if stochastic := distribution.find("Stochastic"):
        return scenario, [_drawn_cases(stochastic)]
    return scenario, [_listed(each) for each in distribution.child("Deterministic")]


def _listed(node: Node) -> list[Case]:
    if node.tag == "DeterministicMultiParameterDistribution":
        sets = node.all("ValueSetDistribution/ParameterValueSet") or [
            node.child("ParameterValueSet")
        ]
        return [{each.text("parameterRef"): _written(each) for each in one} for one in sets]
    name, given = node.text("parameterName"), node.child()
    if given.tag == "DistributionSet":
        return [{name: _written(each)} for each in list(given) or [given.child("Element")]]
    if given.tag != "DistributionRange":
        raise given.unplayable()
    return Span.of(name, *_range(given.child("Range")), given.number("stepWidth"))


def _written(node: Node) -> str:
    """An expression in it is worked out in the scenario, where its parameters are known."""
    return node.element.get("value") or node.text("value")


def _range(node: Node | None) -> tuple[float, float]:
    if node is None:
        return -math.inf, math.inf
    low, high = node.number("lowerLimit"), node.number("upperLimit")
    if low > high:
        raise InputError(f"<Range> goes from low to high, not from {low:g} to {high:g}")
    return low, high


def _drawn_cases(node: Node) -> list[Case]:
    count = node.integer("numberOfTestRuns")
    if count < 1:
        raise InputError(f"<Stochastic> numberOfTestRuns must be 1 or more, not {count}")
    random = np.random.default_rng(abs(round(node.number("randomSeed", 0, 1e18))))
    draws = {each.text("parameterName"): _draw_of(each.child()) for each in node}
    # The runs are independent, so the first are as good a sample as any.
    runs = range(min(count, MOST_VALUES))
    return [{name: draw(random) for name, draw in draws.items()} for _ in runs]


def _draw_of(node: Node) -> Draw:
    if node.tag in ("ProbabilityDistributionSet", "Histogram"):
        members = list(node) or [node.child()]
        weights = np.array([each.number("weight") for each in members])
        if weights.min() < 0 or not weights.any():
            raise InputError(f"<{node.tag}> needs weights of 0 or more, and not all 0")
        draws = [_draw_of(each) for each in members]
        return lambda random: draws[random.choice(len(draws), p=weights / weights.sum())](random)
    if node.tag == "Element":
        return lambda _: _written(node)
    if node.tag in ("UniformDistribution", "Bin"):
        low, high = _range(node.child("Range"))
        return lambda random: random.uniform(low, high)
    if node.tag not in ("NormalDistribution", "LogNormalDistribution", "PoissonDistribution"):
        raise node.unplayable()
    mean, variance = node.number("expectedValue"), node.number("variance", 0)
    if variance < 0 or (mean <= 0 and node.tag != "NormalDistribution"):
        raise InputError(f"<{node.tag}> has an impossible expectedValue or variance")
    low, high = _range(node.find("Range"))

    def once(random: np.random.Generator) -> float:
        if node.tag == "PoissonDistribution":
            return float(random.poisson(mean))
        if node.tag == "NormalDistribution":
            return random.normal(mean, math.sqrt(variance))
        spread = math.log1p(variance / mean**2)
        return random.lognormal(math.log(mean) - spread / 2, math.sqrt(spread))

    def draw(random: np.random.Generator) -> float:
        for _ in range(_MOST_REDRAWS):
            if low <= (value := once(random)) <= high:
                return value
        raise InputError(f"<{node.tag}> hardly ever gives a value within its <Range>")

    return draw
