// The road along a vehicle's route, straightened into Frenet coordinates: `s` metres along the
// route's lane, and an offset to the left of a smooth reference line.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "planning/style.hpp"
#include "world/world.hpp"

namespace lanewise {

// One lane, where it passes through a slice.
struct Strip {
  Place place;
  float center;        // offset
  float limit;         // m/s; the desired speed
  float speed;         // m/s; the most that also suits the bends, limits and goal ahead
  float way;           // m that the ego may go on in it before it has to stop
  int changes_needed;  // to keep to the route from it, as far as the road goes
  std::int32_t flags;  // StationFlags
  float open_for[2];   // m over which it may be left to the right, and to the left
};

// A cut across the road. Slices lie a metre apart, so the number of one is its `s`.
struct Slice {
  Place place;  // in the route's lane
  // Where the route changes lanes, the line jumps to the new lane, and the offsets run on.
  float line_offset;
  Vector point, tangent;                // of the line
  float curvature;                      // 1/m
  float spacing = 1;                    // m of line to the next slice
  float smoothing = 0;                  // m by which the line runs left of the lane's centre
  float right_edge = 0, left_edge = 0;  // offsets; an oncoming lane counts as road
  int first_strip = 0, strip_count = 0;
  bool is_tight = false;
};

class FrenetRoad {
 public:
  // The road that the world's ego can reach in `duration` seconds, and some behind it. If it can,
  // the line goes on from `earlier`, a result of `line_pose`, so that it holds still between plans.
  FrenetRoad(const World& world, const Style& style, float duration,
             std::optional<Map::Pose> earlier);

  float length() const { return static_cast<float>(slices_.size() - 1); }
  // The `s` that is abreast of the ego, roughly.
  float abreast() const { return abreast_; }

  const Slice& slice(float s) const { return slices_[static_cast<int>(clamp(s, 0.0f, length()))]; }

  // The line's curvature at `s`, in 1/m.
  float curvature(float s) const {
    return slice(s).curvature + (s - std::floor(s)) * (slice(s + 1).curvature - slice(s).curvature);
  }

  // A pose on the line, a little before `s`.
  Map::Pose line_pose(float s) const;

  // The lanes at `s`, from right to left. There is at least one.
  std::span<const Strip> strips(float s) const {
    const Slice& here = slice(s);
    return {strips_.data() + here.first_strip, static_cast<std::size_t>(here.strip_count)};
  }

  const Strip& nearest_strip(float s, float offset) const {
    const std::span<const Strip> all = strips(s);
    const Strip* strip = all.data();
    while (strip != &all.back() && 2 * offset > strip[0].center + strip[1].center) ++strip;
    return *strip;
  }

  // The lane on `side` of the one at `offset`, or null.
  const Strip* strip_beside(float s, float offset, int side) const {
    const std::span<const Strip> all = strips(s);
    const Strip* own = &nearest_strip(s, offset);
    return own == (side == kLeft ? &all.back() : &all.front()) ? nullptr : own + side;
  }

  // The nearest point of the reference line that a walk from `guess` leads to. `along` is its `s`.
  NearStation project_from(float guess, Vector point) const;
  NearStation project(Vector point) const;

 private:
  void add_slice(const World& world, const Style& style, Place place, float line_offset);
  void smooth(const World& world, int first, std::optional<Map::Pose> start);
  void look_ahead(const World& world, const Style& style);

  std::vector<Slice> slices_;
  std::vector<Strip> strips_;
  float abreast_;
};

}  // namespace lanewise
