"""The check behind `make test-vectorised` has to notice a loop that stays scalar."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
from vectorised import complaints

SOURCE = """#include "math/vectors.hpp"
using namespace lanewise;
float elsewhere(float);

LANEWISE_VECTORISED void plain(float* x, int count) {
  for_each_slot(count, [&](int k) { x[k] *= 2; });
}
LANEWISE_VECTORISED void with_a_call(float* x, int count) {
  for_each_slot(count, [&](int k) { x[k] += 1; });
  for_each_slot(count, [&](int k) { x[k] = elsewhere(x[k]); });
}
LANEWISE_VECTORISED void with_a_branch(float* x, const float* y, int count) {
  for_each_slot(count, [&](int k) { if (y[k] > 0) x[k] = 0; });
}
inline void never_compiled(float* x, int count) {
  for_each_slot(count, [&](int k) { x[k] *= 3; });
}
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("g++"), reason="needs GCC")
def test_it_names_the_loops_that_stay_scalar_and_no_others(tmp_path):
    """AVX2 can store under a mask, so the branch keeps only the loop for SSE2 or NEON scalar."""
    path = tmp_path / "loops.cpp"
    path.write_text(SOURCE)
    headers = Path(__file__).parents[1] / "cpp"
    command = ["g++", "-std=c++20", "-O3", "-fopenmp-simd", f"-I{headers}", "-o", "x", str(path)]
    entry = {"file": str(path), "directory": str(tmp_path), "command": shlex.join(command)}

    wrong, count = complaints(tmp_path, [entry])

    assert count == 5
    assert {each.split(":")[1] for each in wrong} == {"10", "13", "16"}
    assert sum("with_a_branch" in each for each in wrong) == 1
