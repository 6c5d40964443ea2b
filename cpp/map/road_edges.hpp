// The outline of the drivable area.
#pragma once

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

  // Calls visit(segment), perhaps more than once, for each edge that may touch `area`.
  template <class Visit>
  void near(Bounds area, Visit visit) const {
    grid_.near(area, [&](int edge) { visit(edges_[edge]); });
  }

 private:
  std::vector<Segment> edges_;
  Grid grid_;
};

}  // namespace lanewise
