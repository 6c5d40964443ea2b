// The parts of math/ that are written anew for each processor.
#include "math/vectors.hpp"

#include <cstdio>
#include <cstdlib>
#include <limits>

#include "math/gather.hpp"

namespace lanewise {
namespace {

// Among the values are those that would become zero if they were cut to 8 or 16 bits.
bool finds_every_pattern_of_flags() {
  for (const std::int32_t value : {1, -1, 256, 65536, std::numeric_limits<std::int32_t>::min()}) {
    for (unsigned pattern = 0; pattern < 1 << kVectorWidth; ++pattern) {
      std::int32_t flags[kVectorWidth];
      for (int k = 0; k < kVectorWidth; ++k) flags[k] = (pattern >> k & 1) != 0 ? value : 0;
      if (nonzero_bits(flags) != pattern) return false;
    }
  }
  return true;
}

bool flushes_denormals_for_a_while() {
  const auto product_is_zero = [](float a, float b) {
    const volatile float unknown = a;  // to the compiler
    const volatile float product = unknown * b;
    return std::bit_cast<std::uint32_t>(float{product}) == 0;
  };
  const auto flushes_results = [&] { return product_is_zero(1e-30f, 1e-10f); };
  const auto flushes_inputs = [&] { return product_is_zero(1e-40f, 1e10f); };
  {
    const FlushDenormals flushing;
    if (!flushes_results() || !flushes_inputs()) return false;
  }
  return !flushes_results() && !flushes_inputs();
}

bool gathers_rows_into_columns() {
  float rows[kVectorWidth][4], columns[4][kVectorWidth];
  for (int k = 0; k < 4 * kVectorWidth; ++k) rows[k / 4][k % 4] = static_cast<float>(k);
  gather_quads([&](int k) { return rows[k]; }, columns[0], columns[1], columns[2], columns[3]);
  for (int k = 0; k < 4 * kVectorWidth; ++k) {
    if (columns[k % 4][k / 4] != rows[k / 4][k % 4]) return false;
  }
  return true;
}

bool report(const char* subject, bool passed) {
  std::printf("%s: %s\n", subject, passed ? "right" : "wrong");
  return passed;
}

}  // namespace
}  // namespace lanewise

int main() {
  using namespace lanewise;
  bool passed = report("flags", finds_every_pattern_of_flags());
  passed &= report("denormals", flushes_denormals_for_a_while());
  passed &= report("quads", gathers_rows_into_columns());
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
