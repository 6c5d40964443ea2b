// The lanes that a vehicle takes within sight, as one line. Distances run along it from the rear
// axle, and offsets are positive to its left.
//
// Road users are placed on it by their position alone. The lane in which a world lists one would
// give away its route where lanes overlap, and another simulator might list it elsewhere.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "math/bounded_list.hpp"
#include "world/corridor.hpp"

namespace lanewise {

struct RoutePosition : LanePosition {
  float distance;
};

// The metres that a vehicle drives until it is in a conflict, and until it has left it.
struct Stretch {
  float entry = kInfinity, exit = kInfinity;
};

// The stretch of a conflict from `from` to `to` metres ahead, which was measured for default cars.
inline Stretch stretch_for(const RoadUsers& users, int slot, float from, float to) {
  return {from - users.longer_nose(slot), to + users.longer_tail(slot)};
}

class Route {
 public:
  // The line is sampled at these distances, which do not depend on how a road is cut into lanes.
  static constexpr int kChords = 16;
  static constexpr std::array<float, kChords + 1> kSampled{0,  5,  10, 15,  20,  27,  35,  42, 50,
                                                           60, 72, 85, 100, 120, 145, 170, 200};

  struct Leg {
    int lane;
    float start;  // the distance of its s = 0
  };

  // How far from the line a body is looked for, in m.
  struct Reach {
    float same_way, other_way;  // by the way that it faces
    float travel = 0;           // of which the sideways part is added, up to kMostDrift
  };
  static constexpr float kMostDrift = 2;  // m

  Route(const World& world, int slot);

  std::span<const Leg> legs() const { return legs_; }
  const Station& sampled_station(int k) const { return *stations_[k]; }
  Vector sampled_tangent(int k) const { return {samples_.cos[k], samples_.sin[k]}; }
  // Where the lanes run out, s lies past the end of the last.
  Place place(float distance) const { return place(distance, 0); }

  // The most at which a place can be passed in comfort, given the bends from there on.
  float bend_speed(float distance) const;

  // A box that holds all points within `margin` metres of the line.
  Box hull(float margin) const {
    return {hull_.center, hull_.direction, hull_.half_length + margin, hull_.half_width + margin};
  }

  // The first run of conflicts not yet left, with no place to wait between them.
  Stretch next_junction() const { return junction_; }

  // The centre of a body wherever the line passes it within reach, and perhaps where it nearly
  // does.
  using Positions = BoundedList<RoutePosition, kChords>;
  Positions positions_of(const Box& body, Reach reach) const;

  // Where a ray first meets the line within `range` metres. The offset is the ray's length, with
  // the sign of the side from which it comes.
  std::optional<RoutePosition> meeting(Vector origin, Vector direction, float range) const;

 private:
  // The samples, and the straight pieces from each to the next, as columns for vector loops.
  struct Samples {
    std::array<float, kChords + 1> x, y, cos, sin;
    std::array<int, kChords + 1> leg;
  };
  struct Chords {
    std::array<float, kChords> cos, sin, length;
    std::array<float, kChords> slack;  // m by which the line may stray from one
  };

  Vector sampled_point(int k) const { return {samples_.x[k], samples_.y[k]}; }
  Place place(float distance, int guessed_leg) const;

  void sample();
  void lay_chords();
  void find_junction(const RoadUsers& users, int slot);

  unsigned chords_near(const Box& body, Reach reach) const;  // a bit for each
  RoutePosition project(Vector point, int chord) const;

  const Map& map_;
  BoundedList<Leg, kMostLanesSearched> legs_;
  float length_;  // m within which road users count
  std::array<const Station*, kChords + 1> stations_;
  Samples samples_;
  Chords chords_;
  Box hull_;
  Stretch junction_;
};

}  // namespace lanewise
