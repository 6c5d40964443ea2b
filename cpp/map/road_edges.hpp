// The outline of the drivable area.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "math/geometry.hpp"
#include "math/grid.hpp"

namespace lanewise {

class RoadEdges {
 public:
  RoadEdges() = default;
  // The segments form closed rings, each directed so that the road is on its left.
  explicit RoadEdges(std::span<const Segment> outline);

  bool touch(const Box& box) const;
  bool enclose(Vector point) const;
  // Metres from a box's right and left side to the edges that run along it, up to `range`.
  std::array<float, 2> clearances(const Box& box, float range) const;

  // Calls visit(segment), perhaps more than once, for each edge that may touch `area`.
  template <class Visit>
  void near(Bounds area, Visit visit) const {
    grid_.for_each_run(area, [&](int first, int end) {
      for (int entry = first; entry < end; ++entry) visit(edge(entry));
    });
  }

 private:
  Segment edge(int entry) const {
    return {{from_x_[entry], from_y_[entry]}, {to_x_[entry], to_y_[entry]}};
  }

  template <class Visit>
  void for_each_vector_near(Bounds area, Visit visit) const;

  // By the grid's entries, so that vector loops can read the edges of a row of cells.
  std::vector<float> from_x_, from_y_, to_x_, to_y_;
  Grid grid_;
};

}  // namespace lanewise
