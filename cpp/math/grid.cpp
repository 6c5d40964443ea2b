#include "math/grid.hpp"

#include <numeric>

namespace lanewise {

namespace {
constexpr float kSmallestCell = 4;  // m
constexpr float kAmpleCells = 1.0e6;
}  // namespace

Grid::Grid(std::span<const Bounds> items) {
  if (items.empty()) return;
  Bounds all = items.front();
  for (const Bounds& item : items) {
    all.low = {min(all.low.x, item.low.x), min(all.low.y, item.low.y)};
    all.high = {max(all.high.x, item.high.x), max(all.high.y, item.high.y)};
  }
  const Vector size = all.high - all.low;
  corner_ = all.low;
  // Memory follows the number of items, not the area.
  const float most_cells = max(kAmpleCells, 2 * static_cast<float>(items.size()));
  cells_per_metre_ = 1 / max(kSmallestCell, std::sqrt(size.x * size.y / most_cells));
  columns_ = static_cast<int>(size.x * cells_per_metre_) + 1;
  rows_ = static_cast<int>(size.y * cells_per_metre_) + 1;

  const auto for_each_entry = [&](auto visit) {
    for (int item = 0; item < std::ssize(items); ++item) {
      const auto [low, high] = items[item];
      for (int row = row_of(low.y); row <= row_of(high.y); ++row) {
        for (int column = column_of(low.x); column <= column_of(high.x); ++column) {
          visit(row * columns_ + column, item);
        }
      }
    }
  };
  // A counting sort: find where each cell ends, then fill it backwards.
  starts_.assign(columns_ * rows_ + 1, 0);
  for_each_entry([&](int cell, int) { ++starts_[cell]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  items_.resize(starts_.back());
  for_each_entry([&](int cell, int item) { items_[--starts_[cell]] = item; });
}

float Grid::peak_density() const {
  int most = 0;
  for (std::size_t cell = 1; cell < starts_.size(); ++cell)
    most = max(most, starts_[cell] - starts_[cell - 1]);
  return static_cast<float>(most) * square(cells_per_metre_);
}

}  // namespace lanewise
