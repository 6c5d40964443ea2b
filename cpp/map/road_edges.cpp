#include "map/road_edges.hpp"

#include "math/vectors.hpp"

namespace lanewise {

namespace {
constexpr float kLongestEdge = 16;  // m; a longer diagonal would fill cells that it never enters
}

RoadEdges::RoadEdges(std::span<const Segment> outline) {
  std::vector<Segment> edges;
  std::vector<Bounds> bounds;
  for (const auto [from, to] : outline) {
    const int pieces = static_cast<int>(std::ceil(norm(to - from) / kLongestEdge));
    Vector start = from;
    for (int piece = 1; piece <= pieces; ++piece) {
      const float share = static_cast<float>(piece) / static_cast<float>(pieces);
      const Vector end = piece == pieces ? to : from + share * (to - from);
      edges.push_back({start, end});
      bounds.push_back(edges.back().bounds());
      start = end;
    }
  }
  grid_ = Grid(bounds);
  const auto add = [&](Segment edge) {
    from_x_.push_back(edge.from.x);
    from_y_.push_back(edge.from.y);
    to_x_.push_back(edge.to.x);
    to_y_.push_back(edge.to.y);
  };
  for (int index : grid_.entries()) add(edges[index]);
  for (int k = 1; k < kVectorWidth && !edges.empty(); ++k) add(edges.back());
}

// Calls visit(first) with the first entry of each vector of them. A vector may run on into other
// cells, whose edges are as real.
template <class Visit>
void RoadEdges::for_each_vector_near(Bounds area, Visit visit) const {
  grid_.for_each_run(area, [&](int first, int end) {
    for (; first < end; first += kVectorWidth) visit(first);
  });
}

LANEWISE_VECTORISED bool RoadEdges::touch(const Box& area) const {
  const Box box = area;
  bool touching = false;
  for_each_vector_near(box.bounds(), [&](int first) {
    // Nearly every edge lies wholly to one side, which is quick to see.
    std::int32_t is_in_line[kVectorWidth];
    for_each_slot(kVectorWidth, [&](int k) {
      const float from = cross(box.direction, edge(first + k).from - box.center),
                  to = cross(box.direction, edge(first + k).to - box.center);
      is_in_line[k] = (min(from, to) < box.half_width) & (max(from, to) > -box.half_width);
    });
    for (auto bits = nonzero_bits(is_in_line); bits != 0; bits &= bits - 1)
      touching |= overlap(box, edge(first + std::countr_zero(bits)));
  });
  return touching;
}

LANEWISE_VECTORISED std::array<float, 2> RoadEdges::clearances(const Box& area, float range) const {
  const Box box = area;
  float rights[kVectorWidth], lefts[kVectorWidth];
  for (int k = 0; k < kVectorWidth; ++k) rights[k] = lefts[k] = range;
  const Box beside{box.center, box.direction, box.half_length, box.half_width + range};
  for_each_vector_near(beside.bounds(), [&](int first) {
    for_each_slot(kVectorWidth, [&](int k) {
      const Vector from = in_frame(box.direction, edge(first + k).from - box.center);
      const Vector span = in_frame(box.direction, edge(first + k).to - edge(first + k).from);
      const float back = max(min(from.x, from.x + span.x), -box.half_length);
      const float front = min(max(from.x, from.x + span.x), box.half_length);
      const float slope = span.y / span.x;
      const float at_back = from.y + slope * (back - from.x);
      const float at_front = from.y + slope * (front - from.x);
      const float to_left = min(at_back, at_front), to_right = -max(at_back, at_front);
      // An edge that runs across is the map's rim, or the end of a lane.
      const bool is_beside = (back <= front) & (std::abs(span.y) < std::abs(span.x));
      // The road lies to an edge's left, so one that runs backwards is on the box's left.
      const bool is_left = is_beside & (span.x < 0) & (to_left > 0);
      const bool is_right = is_beside & (span.x > 0) & (to_right > 0);
      lefts[k] = min(lefts[k], is_left ? to_left - box.half_width : range);
      rights[k] = min(rights[k], is_right ? to_right - box.half_width : range);
    });
  });
  std::array nearest{range, range};
  for (int k = 0; k < kVectorWidth; ++k)
    nearest = {min(nearest[0], rights[k]), min(nearest[1], lefts[k])};
  return nearest;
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
