// This file alone is compiled with fused multiply-adds, which double its speed. So it must not use
// any inline function of the simulator, whose copy from here the linker might pick.
#include "learning/matrix.hpp"

#include <cstring>

namespace lanewise {

namespace {

template <int kLanes>
struct VectorOf {
#ifdef __GNUC__
  typedef float Type __attribute__((vector_size(kLanes * sizeof(float))));
#else
  using Type = float;
#endif
};

constexpr int kTileRows = 6;
constexpr int kNarrowest = 8;  // every product's columns are a multiple

// The sums of kRows x kVectors vectors stay in registers from the first product to the last.
template <int kLanes, int kVectors, int kRows>
[[gnu::always_inline]] inline void multiply_tile(const Product& product, int row, int column) {
  using Vector = typename VectorOf<kLanes>::Type;
  Vector sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      Vector start{};
      if (product.start.values) {
        std::memcpy(&start, product.start[row + r] + column + v * kLanes, sizeof start);
      }
      sums[r][v] = start;
    }
  }

  const std::ptrdiff_t row_step = product.is_left_transposed ? 1 : product.left.stride;
  const std::ptrdiff_t depth_step = product.is_left_transposed ? product.left.stride : 1;
  const std::ptrdiff_t right_step = product.right.stride;
  const float* const left = product.left.values + row * row_step;
  const float* const right = product.right.values;
  for (std::ptrdiff_t k = 0, depth = product.depth; k < depth; ++k) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) {
        Vector factors;
        std::memcpy(&factors, right + k * right_step + column + v * kLanes, sizeof factors);
        sums[r][v] += left[k * depth_step + r * row_step] * factors;
      }
    }
  }

  const Rows<float> result = product.result;
  const Rows<const float> gate = product.gate;
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      Vector sum = sums[r][v], test = sum;
      if (gate.values) {
        if (gate.values != result.values) {
          std::memcpy(&test, gate[row + r] + column + v * kLanes, sizeof test);
        }
        sum = test <= 0 ? Vector{} : sum;
      }
      std::memcpy(result[row + r] + column + v * kLanes, &sum, sizeof sum);
    }
  }
}

// Whole tiles from `row` on, and then a lower one for what is left.
template <int kLanes, int kVectors, int kRows = kTileRows>
[[gnu::always_inline]] inline void multiply_rows(const Product& product, int row, int column) {
  for (; row + kRows <= product.rows; row += kRows) {
    multiply_tile<kLanes, kVectors, kRows>(product, row, column);
  }
  if constexpr (kRows > 1) multiply_rows<kLanes, kVectors, kRows - 1>(product, row, column);
}

// Whole tiles from `column` on, and then narrower ones.
template <int kLanes, int kVectors>
[[gnu::always_inline]] inline void multiply_columns(const Product& product, int column = 0) {
  constexpr int kColumns = kLanes * kVectors;
  for (; column + kColumns <= product.columns; column += kColumns) {
    multiply_rows<kLanes, kVectors>(product, 0, column);
  }
  if constexpr (kColumns > kNarrowest && kVectors > 1) {
    multiply_columns<kLanes, kVectors / 2>(product, column);
  } else if constexpr (kColumns > kNarrowest) {
    multiply_columns<kLanes / 2, 1>(product, column);
  }
}

// A tile has 6 x 4 vectors where there are 32 registers, and 6 x 2 where there are 16.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(LANEWISE_PORTABLE)

[[gnu::target("avx512f,avx512vl,fma")]] void multiply_with_avx512(const Product& product) {
  multiply_columns<16, 4>(product);
}

[[gnu::target("avx2,fma")]] void multiply_with_avx2(const Product& product) {
  multiply_columns<8, 2>(product);
}

#define LANEWISE_CHOOSES_VECTORS
#endif

}  // namespace

// An odd number of lines spreads a column over all the sets of the cache.
Matrix::Matrix(int rows, int columns)
    : stride_(((columns + kLine - 1) / kLine | 1) * kLine), lines_(rows * stride_ / kLine) {}

void multiply(const Product& product) {
#ifdef LANEWISE_CHOOSES_VECTORS
  if (__builtin_cpu_supports("avx512vl")) return multiply_with_avx512(product);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return multiply_with_avx2(product);
  }
#endif
#if defined(__aarch64__) && defined(__GNUC__)
  multiply_columns<4, 4>(product);
#elif defined(__GNUC__)
  multiply_columns<4, 2>(product);
#else
  multiply_columns<1, 8>(product);
#endif
}

}  // namespace lanewise
