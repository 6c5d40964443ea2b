// A lane's polyline, read as samples of a smooth curve.
#pragma once

#include <vector>

#include "map/map.hpp"

namespace lanewise {

class CenterLine {
 public:
  // Throws if the description has no length or lacks a value at some point.
  explicit CenterLine(const LaneDescription& lane);

  double length() const { return distances_.back(); }

  struct Sample {
    double x, y, width, elevation;
  };
  Sample at(double s) const;

  // Continuous, not wrapped. Each corner's turn is spread over the segments that meet there, so
  // a coarse polyline does not pass for a string of sharp bends.
  double heading(double s) const;

 private:
  void spread_turns();

  const LaneDescription& lane_;
  std::vector<double> distances_;         // to each point
  std::vector<double> knots_, headings_;  // the heading is linear between these values of s
};

}  // namespace lanewise
