import ast
import graphlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lanewise as lw

SOURCE = Path(__file__).parents[1] / "src" / "lanewise"
LAYERS = """common fileio maps world recordings observers behaviors policies rewards scenarios
    rendering envs sb3 loading hosts training benchmark sweep diagnostics cli"""
CORE_LAYERS = """runtime math map world motion driving scripting simulation measuring observers
actions rewards batch learning planning bindings tests"""


def test_the_public_names_are_these():
    """Each is a promise. Add to them deliberately, and never take one away."""
    names = """Actions BehaviorModel Command
        Crosswalk Goal HighwayEnvHost Host HostScenario Lane LearnedBehavior
        Map ObservedWorld Observer Outcome Scenario Shield StopLine SumoHost TrafficLight World
        behavior_from_sb3 check_behavior compare_benchmarks
        counterfactual_risk export_onnx falsify load_behavior
        load_map load_policy make_actions make_observer make_parallel_env make_sb3_env
        make_scenario record_demonstrations record_video run_benchmark save_agent
        single_track train"""
    assert lw.__all__ == names.split()
    assert all(callable(getattr(lw, name)) for name in lw.__all__)


def test_imports_point_one_way():
    order = LAYERS.split()
    for path in SOURCE.rglob("*.py"):
        layer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        allowed = order[: order.index(layer) + 1]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("lanewise."):
                target = node.module.split(".")[1]
                assert target == "_core" or target in allowed, f"{path} imports {target}"


def test_no_modules_import_each_other_in_a_circle():
    modules = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): path
        for path in SOURCE.rglob("*.py")
    }
    imports = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom):
                imports[name] |= {node.module, *(f"{node.module}.{x.name}" for x in node.names)}
    assert "lanewise.world.view" in graphlib.TopologicalSorter(imports).static_order()


def test_the_cores_includes_point_one_way():
    order = CORE_LAYERS.split()
    for path in (SOURCE.parents[1] / "cpp").glob("*/*.?pp"):
        allowed = order[: order.index(path.parent.name) + 1]
        for target in re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8")):
            assert target in allowed, f"{path} includes {target}"


def test_no_two_of_the_cores_headers_define_a_type_of_one_name():
    """The linker would silently use one type's code for the other."""
    headers = "".join(path.read_text() for path in (SOURCE.parents[1] / "cpp").rglob("*.hpp"))
    names = re.findall(r"^(?:struct|class|enum class|enum) (\w+) (?::.*)?{", headers, re.MULTILINE)
    assert len(names) > 100
    assert {name for name in names if names.count(name) > 1} == set()


def test_neither_the_package_nor_its_command_imports_what_is_heavy_or_optional():
    unwanted = {"torch", "matplotlib", "pettingzoo", "pyarrow"}
    command = [sys.executable, "-X", "importtime", "-m", "lanewise", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "lanewise.cli" in imported
    assert not unwanted & imported


def test_an_unbuilt_checkout_names_the_remedy(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "lanewise", ignore=shutil.ignore_patterns("_core.*"))
    # Without site, nothing leads to the installed core; the dependencies come by the path.
    packages = [each for each in sys.path if "site-packages" in each]
    script = f"import sys; sys.path += {packages}; import lanewise"
    result = subprocess.run(
        [sys.executable, "-S", "-c", script],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert "run `make setup`" in result.stderr
