// Reading neighbouring numbers from scattered places into columns. Compilers would fetch each
// number by itself, which is slower than fetching rows of four and transposing them.
#pragma once

#include <cstring>

#include "math/vectors.hpp"

namespace lanewise {

// row_of(k) points to four floats. They go to a[k], b[k], c[k] and d[k], for each k of one vector.
template <class RowOf>
inline void gather_quads(RowOf row_of, float* a, float* b, float* c, float* d) {
  float* const columns[] = {a, b, c, d};
#if (__GNUC__ >= 12 || defined(__clang__)) && !defined(LANEWISE_PORTABLE)
  using Quad = float __attribute__((vector_size(16)));
  using Octet = float __attribute__((vector_size(32)));
  Octet rows[4];  // each holds row k, then row k + 4
  for (int k = 0; k < 4; ++k) {
    Quad low, high;
    std::memcpy(&low, row_of(k), sizeof(Quad));
    std::memcpy(&high, row_of(k + 4), sizeof(Quad));
    rows[k] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }
  Octet fronts[2], backs[2];
  for (int k = 0; k < 2; ++k) {
    fronts[k] = __builtin_shufflevector(rows[2 * k], rows[2 * k + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    backs[k] = __builtin_shufflevector(rows[2 * k], rows[2 * k + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  for (int k = 0; k < 2; ++k) {
    const Octet* const halves = k == 0 ? fronts : backs;
    const Octet even = __builtin_shufflevector(halves[0], halves[1], 0, 1, 8, 9, 4, 5, 12, 13);
    const Octet odd = __builtin_shufflevector(halves[0], halves[1], 2, 3, 10, 11, 6, 7, 14, 15);
    std::memcpy(columns[2 * k], &even, sizeof(Octet));
    std::memcpy(columns[2 * k + 1], &odd, sizeof(Octet));
  }
#else
  for (int k = 0; k < kVectorWidth; ++k) {
    float row[4];
    std::memcpy(row, row_of(k), sizeof(row));
    for (int part = 0; part < 4; ++part) columns[part][k] = row[part];
  }
#endif
}

}  // namespace lanewise
