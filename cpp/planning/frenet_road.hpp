// The road along a vehicle's route, straightened into Frenet coordinates: `s` metres along a
// reference line, and an offset to its left.
#pragma once

#include <span>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

// One lane, where it passes through a slice.
struct Strip {
  Place place;
  float center;               // offset
  float speed;                // m/s; the most that suits its limit, its bends, its end and the goal
  int changes_needed;         // to get from it to the goal
  float room;                 // m until it ends or leaves the road
  bool is_last_stop = false;  // inside a goal that asks for a stop
};

// A cut across the road. Slices lie a metre apart, so the number of one is its `s`.
struct Slice {
  Station line;  // of the reference line: point, tangent, curvature and flags
  Place place;
  bool is_junction;             // a car here is in the way of another lane's traffic
  float right_edge, left_edge;  // offsets
  int first_strip, strip_count;
  float to_junction = kInfinity;  // m to where the next one begins
};

class FrenetRoad {
 public:
  // The road that the world's ego can reach in `duration` seconds, and a little behind it.
  // An infinite `desired_speed` stands for the speed limit.
  FrenetRoad(const World& world, float desired_speed, float duration);

  float length() const { return static_cast<float>(slices_.size() - 1); }
  // The `s` that is abreast of the ego.
  static constexpr float kStart = 50;

  const Slice& slice(float s) const { return slices_[static_cast<int>(clamp(s, 0.0f, length()))]; }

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
  void add_slice(const World& world, Place place, float offset, float desired_speed);
  void slow_for_what_comes(float nose);

  std::vector<Slice> slices_;
  std::vector<Strip> strips_;
};

}  // namespace lanewise
