#include "planning/footprint.hpp"

#include <array>

namespace lanewise {

namespace {

// The bounds of the part of a box that lies between two values of x. They are empty if none does.
Bounds clipped(const Box& box, float from, float to) {
  const std::array corners{box.corner(-1, -1), box.corner(1, -1), box.corner(1, 1),
                           box.corner(-1, 1)};
  Bounds bounds{{kInfinity, kInfinity}, {-kInfinity, -kInfinity}};
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const Vector start = corners[k], end = corners[(k + 1) % corners.size()];
    if (max(start.x, end.x) < from || min(start.x, end.x) > to) continue;
    for (Vector point : {start, end}) {
      const float x = clamp(point.x, from, to);
      const float y =
          x == point.x ? point.y : start.y + (x - start.x) * (end.y - start.y) / (end.x - start.x);
      bounds = {{min(bounds.low.x, x), min(bounds.low.y, y)},
                {max(bounds.high.x, x), max(bounds.high.y, y)}};
    }
  }
  return bounds;
}

}  // namespace

std::optional<Box> footprint(const FrenetRoad& road, const Body& ego, float s, const Box& box) {
  constexpr float kVerge = 0.8f;    // m
  constexpr float kBend = 0.02f;    // 1/m from which the ego's corners are followed closely
  constexpr float kStretch = 1.5f;  // by which a bend may lengthen distances
  const NearStation near = road.project(box.center);
  const float radius = box.half_length + box.half_width;
  const Slice& abreast = road.slice(near.along);
  const float widest = radius + ego.nose();
  if (near.offset < abreast.right_edge - widest || near.offset > abreast.left_edge + widest)
    return {};

  Bounds taken{{kInfinity, kInfinity}, {-kInfinity, -kInfinity}};
  const float last = min(near.along + kStretch * (radius + ego.rear_overhang), road.length());
  for (s = max(s, near.along - kStretch * widest); s <= last;
       s += std::abs(road.slice(s).curvature) > kBend ? 0.25f : 1) {
    const Slice& here = road.slice(s);
    const float along = (s - std::floor(s)) * here.spacing;
    const Vector tangent = unit(here.tangent + along * here.curvature * left_of(here.tangent));
    const Vector axle = here.point + along / 2 * (here.tangent + tangent);
    const Box seen{in_frame(tangent, box.center - axle) + Vector{0, here.line_offset},
                   in_frame(tangent, box.direction), box.half_length, box.half_width};
    const auto [low, high] = clipped(seen, -ego.rear_overhang, ego.nose());
    if (high.y < here.right_edge - kVerge || low.y > here.left_edge + kVerge) continue;
    taken = {{taken.low.x < kInfinity ? taken.low.x : s + low.x, min(taken.low.y, low.y)},
             {s + high.x, max(taken.high.y, high.y)}};
  }
  if (taken.low.x == kInfinity) return {};
  const Vector half = 0.5f * (taken.high - taken.low);
  return Box{taken.low + half, {1, 0}, std::abs(half.x), half.y};
}

}  // namespace lanewise
