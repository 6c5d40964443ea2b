// Reading numbers from scattered places into one vector. Compilers do that too, but by way of
// vectors of addresses, which takes them twice as long.
#pragma once

#include <cstring>

#include "math/vectors.hpp"

#if (__GNUC__ >= 12 || defined(__clang__)) && !defined(LANEWISE_PORTABLE)
#define LANEWISE_HAS_SHUFFLES
#endif

namespace lanewise {

// Sets values[k] to value_of(k), for each k of one vector.
template <class ValueOf, class T>
inline void gather(ValueOf value_of, T* values) {
#ifdef LANEWISE_HAS_SHUFFLES
  using Octet [[gnu::vector_size(32)]] = T;
  const Octet all{value_of(0), value_of(1), value_of(2), value_of(3),
                  value_of(4), value_of(5), value_of(6), value_of(7)};
  std::memcpy(values, &all, sizeof(Octet));
#else
  for (int k = 0; k < kVectorWidth; ++k) values[k] = value_of(k);
#endif
}

// row_of(k) points to four numbers. They go to a[k], b[k], c[k] and d[k], for each k of one vector.
// Fetching rows and transposing them is quicker than fetching each number by itself.
template <class RowOf, class A, class B, class C, class D>
inline void gather_quads(RowOf row_of, A* a, B* b, C* c, D* d) {
  static_assert(sizeof(A) == 4 && sizeof(B) == 4 && sizeof(C) == 4 && sizeof(D) == 4);
  void* const columns[] = {a, b, c, d};
#ifdef LANEWISE_HAS_SHUFFLES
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
    const auto* row = reinterpret_cast<const char*>(row_of(k));
    for (int part = 0; part < 4; ++part)
      std::memcpy(static_cast<char*>(columns[part]) + 4 * k, row + 4 * part, 4);
  }
#endif
}

}  // namespace lanewise
