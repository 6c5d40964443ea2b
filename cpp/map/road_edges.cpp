#include "map/road_edges.hpp"

namespace lanewise {

namespace {
constexpr float kLongestEdge = 16;  // m; a longer diagonal would fill cells that it never enters
}

RoadEdges::RoadEdges(std::span<const Segment> outline) {
  std::vector<Bounds> bounds;
  for (const auto [from, to] : outline) {
    const int pieces = static_cast<int>(std::ceil(norm(to - from) / kLongestEdge));
    Vector start = from;
    for (int piece = 1; piece <= pieces; ++piece) {
      const float share = static_cast<float>(piece) / static_cast<float>(pieces);
      const Vector end = piece == pieces ? to : from + share * (to - from);
      edges_.push_back({start, end});
      bounds.push_back(edges_.back().bounds());
      start = end;
    }
  }
  grid_ = Grid(bounds);
}

bool RoadEdges::touch(const Box& box) const {
  bool touching = false;
  near(box.bounds(), [&](Segment edge) {
    // Nearly every edge lies wholly to one side, which is quick to see.
    const float from = cross(box.direction, edge.from - box.center),
                to = cross(box.direction, edge.to - box.center);
    if (min(from, to) < box.half_width && max(from, to) > -box.half_width)
      touching |= overlap(box, edge);
  });
  return touching;
}

bool RoadEdges::enclose(Vector point) const {
  // Look north. From on the road, the first edge in sight runs west.
  float nearest = kInfinity;
  bool runs_west = false;
  near({point, {point.x, kInfinity}}, [&](Segment edge) {
    if ((edge.from.x <= point.x) == (edge.to.x <= point.x)) return;
    const Vector span = edge.to - edge.from;
    const float distance = edge.from.y + (point.x - edge.from.x) / span.x * span.y - point.y;
    if (distance >= 0 && distance < nearest) {
      nearest = distance;
      runs_west = span.x < 0;
    }
  });
  return runs_west;
}

}  // namespace lanewise
