// A chain of points in the plane, fitted by least squares to wishes about each three in a row.
#pragma once

#include <array>
#include <vector>

#include "math/geometry.hpp"

namespace lanewise {

class ChainFit {
 public:
  using Mix = std::array<double, 3>;  // factors on three points in a row

  explicit ChainFit(int points) : rows_(points) {}

  // Wishes that a mix of the points from `first` on lies at `target`.
  void wish(int first, const Mix& mix, Vector target, double weight) {
    for (int i = 0; i < 3; ++i) {
      Row& row = rows_[first + i];
      for (int j = i; j < 3; ++j) row.band[j - i] += weight * mix[i] * mix[j];
      row.x += weight * mix[i] * target.x;
      row.y += weight * mix[i] * target.y;
    }
  }

  // The wishes have to determine every point.
  std::vector<Vector> solve() && {
    const int count = static_cast<int>(rows_.size());
    for (int k = 0; k < count; ++k) {
      Row& row = rows_[k];
      row.band[0] = 1 / row.band[0];
      for (int i = 1; i < 3 && k + i < count; ++i) {
        const double factor = row.band[i] * row.band[0];
        for (int j = i; j < 3; ++j) rows_[k + i].band[j - i] -= factor * row.band[j];
        rows_[k + i].x -= factor * row.x;
        rows_[k + i].y -= factor * row.y;
      }
    }
    std::vector<Vector> points(count);
    for (int k = count - 1; k >= 0; --k) {
      Row& row = rows_[k];
      for (int i = 1; i < 3 && k + i < count; ++i) {
        row.x -= row.band[i] * rows_[k + i].x;
        row.y -= row.band[i] * rows_[k + i].y;
      }
      row.x *= row.band[0];
      row.y *= row.band[0];
      points[k] = {static_cast<float>(row.x), static_cast<float>(row.y)};
    }
    return points;
  }

 private:
  // Of the normal equations, which are symmetric: the diagonal, two bands, and the right side.
  struct Row {
    std::array<double, 3> band{};
    double x = 0, y = 0;
  };

  std::vector<Row> rows_;
};

}  // namespace lanewise
