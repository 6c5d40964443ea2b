// A constant uniform grid that finds the items near a place.
#pragma once

#include <span>
#include <vector>

#include "math/geometry.hpp"

namespace lanewise {

class Grid {
 public:
  Grid() = default;
  explicit Grid(std::span<const Bounds> items);

  // Items for each square metre of the fullest cell.
  float peak_density() const;

  // The items of all cells, cell after cell.
  std::span<const int> entries() const { return items_; }

  // Calls visit(first, end) with each run of the entries that may touch `area`.
  template <class Visit>
  void for_each_run(Bounds area, Visit visit) const {
    const int first_column = column_of(area.low.x), last_column = column_of(area.high.x);
    for (int row = row_of(area.low.y), last_row = row_of(area.high.y); row <= last_row; ++row)
      visit(starts_[row * columns_ + first_column], starts_[row * columns_ + last_column + 1]);
  }

  // Calls visit(item) for each item that may touch `area`, once for each cell they share.
  template <class Visit>
  void near(Bounds area, Visit visit) const {
    for_each_run(area, [&](int first, int end) {
      for (int k = first; k < end; ++k) visit(items_[k]);
    });
  }

 private:
  int cell_of(float distance, int count) const {
    return static_cast<int>(
        clamp(distance * cells_per_metre_, 0.0f, static_cast<float>(count - 1)));
  }
  int column_of(float x) const { return cell_of(x - corner_.x, columns_); }
  int row_of(float y) const { return cell_of(y - corner_.y, rows_); }

  Vector corner_;
  float cells_per_metre_ = 1;
  int columns_ = 1, rows_ = 1;
  std::vector<int> starts_{0, 0};  // cell c holds items_[starts_[c] .. starts_[c + 1])
  std::vector<int> items_;
};

}  // namespace lanewise
