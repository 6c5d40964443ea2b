// The product of two matrices, in which training spends most of its time.
#pragma once

#include <cstddef>
#include <vector>

namespace lanewise {

// Numbers in rows, which belong to somebody else.
template <class Number>
struct Rows {
  Number* values = nullptr;
  std::ptrdiff_t stride = 0;  // from one row to the next

  Number* operator[](std::ptrdiff_t row) const { return values + row * stride; }
  operator Rows<const Number>() const { return {values, stride}; }
};

// Starts as zeros. Each row has room for a whole number of vectors.
class Matrix {
 public:
  Matrix(int rows, int columns);

  Rows<float> rows() { return {reinterpret_cast<float*>(lines_.data()), stride_}; }
  Rows<const float> rows() const {
    return {reinterpret_cast<const float*>(lines_.data()), stride_};
  }
  float* operator[](int row) { return rows()[row]; }
  const float* operator[](int row) const { return rows()[row]; }

 private:
  static constexpr int kLine = 16;  // numbers in a line of the cache
  struct alignas(kLine * sizeof(float)) Line {
    float values[kLine];
  };

  std::ptrdiff_t stride_;
  std::vector<Line> lines_;
};

// result = start + left x right
struct Product {
  int rows, depth, columns;  // `columns` is a whole number of vectors

  Rows<const float> left;           // (rows, depth)
  bool is_left_transposed = false;  // so that it is (depth, rows)
  Rows<const float> right;          // (depth, columns)
  Rows<const float> start = {};     // zeros if null. It may be `result`, or have a stride of 0.
  Rows<float> result;
  // Unless this is null, a result becomes 0 where the gate is not positive. It may be `result`,
  // which makes a ReLU.
  Rows<const float> gate = {};
};

// Uses the widest vectors of the processor. Each result is summed in the same order whatever the
// other rows are, so it has the same bits on all processors with fused multiply-adds.
void multiply(const Product& product);

}  // namespace lanewise
