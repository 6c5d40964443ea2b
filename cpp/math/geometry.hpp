// Points, segments and oriented boxes in the plane, in metres.
#pragma once

#include <cmath>
#include <initializer_list>

#include "math/scalar.hpp"

namespace lanewise {

struct Vector {
  float x = 0, y = 0;
};

inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y}; }
inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y}; }
inline Vector operator*(float factor, Vector a) { return {factor * a.x, factor * a.y}; }
inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
inline float cross(Vector a, Vector b) { return a.x * b.y - a.y * b.x; }
inline float norm(Vector a) { return std::sqrt(dot(a, a)); }
inline Vector unit(Vector a) { return (1 / max(norm(a), 1e-6f)) * a; }
inline Vector left_of(Vector direction) { return {-direction.y, direction.x}; }
inline float angle_of(Vector direction) { return std::atan2(direction.y, direction.x); }

inline Vector direction_of(float heading) {
  const auto [cos, sin] = cos_sin(heading);
  return {cos, sin};
}

// `vector` as (forward, left) of the unit vector `direction`.
inline Vector in_frame(Vector direction, Vector vector) {
  return {dot(direction, vector), cross(direction, vector)};
}

// An axis-aligned rectangle.
struct Bounds {
  Vector low, high;
};

inline Bounds around(Vector center, Vector reach) { return {center - reach, center + reach}; }

struct Segment {
  Vector from, to;

  Bounds bounds() const {
    return {{min(from.x, to.x), min(from.y, to.y)}, {max(from.x, to.x), max(from.y, to.y)}};
  }
};

// How many times `ray` must be laid from `origin` to meet the segment; infinite if it misses.
inline float ray_hit(Vector origin, Vector ray, Segment segment) {
  const Vector span = segment.to - segment.from, start = segment.from - origin;
  const float scale = 1 / cross(ray, span);  // parallel lines give no finite share, so a miss
  const float distance = cross(start, span) * scale, share = cross(start, ray) * scale;
  return (distance >= 0) & (share >= 0) & (share <= 1) ? distance : kInfinity;
}

struct Box {
  Vector center, direction;
  float half_length, half_width;

  // Half the box's extent along `axis`, in units of the axis's length.
  float reach(Vector axis) const {
    return half_length * std::abs(dot(direction, axis)) +
           half_width * std::abs(cross(direction, axis));
  }

  Vector corner(float forward, float left) const {
    return center + forward * half_length * direction + left * half_width * left_of(direction);
  }

  Bounds bounds() const { return around(center, {reach({1, 0}), reach({0, 1})}); }
};

// Both tests look for a separating axis.
inline bool overlap(const Box& a, const Box& b) {
  const auto separates = [&](Vector axis) {
    return std::abs(dot(b.center - a.center, axis)) >= a.reach(axis) + b.reach(axis);
  };
  return !(separates(left_of(a.direction)) || separates(a.direction) ||
           separates(left_of(b.direction)) || separates(b.direction));
}

inline bool overlap(const Box& box, Segment segment) {
  const Vector half = 0.5f * (segment.to - segment.from), apart = segment.from + half - box.center;
  const auto separates = [&](Vector axis) {
    return std::abs(dot(apart, axis)) >= box.reach(axis) + std::abs(dot(half, axis));
  };
  return !(separates(left_of(box.direction)) || separates(box.direction) ||
           separates(left_of(half)));
}

inline float distance_to(const Box& box, Vector point) {
  const Vector local = in_frame(box.direction, point - box.center);
  return norm({max(std::abs(local.x) - box.half_length, 0.0f),
               max(std::abs(local.y) - box.half_width, 0.0f)});
}

// Metres between two bodies; 0 if they overlap.
inline float distance_between(const Box& a, const Box& b) {
  if (overlap(a, b)) return 0;
  float least = kInfinity;
  for (float forward : {-1.0f, 1.0f}) {
    for (float left : {-1.0f, 1.0f}) {
      least = min(least, min(distance_to(a, b.corner(forward, left)),
                             distance_to(b, a.corner(forward, left))));
    }
  }
  return least;
}

}  // namespace lanewise
