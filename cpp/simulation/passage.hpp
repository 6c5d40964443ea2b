// Where the road users were during the sub-step in which they have just moved.
#pragma once

#include <optional>
#include <span>

#include "simulation/trajectory.hpp"

namespace lanewise {

// A moment is a share of the sub-step, from 0 at its start to 1 at its end.
class Passage {
 public:
  Passage(const World& world, float duration, double end_time, std::span<const Plan> plans)
      : world_(world), duration_(duration), end_time_(end_time), plans_(plans) {}

  float duration() const { return duration_; }
  double time(float moment) const { return end_time_ - duration_ * (1 - moment); }

  Motion<float> motion(int slot, float moment) const;
  Box box(int slot, float moment) const { return box_of(slot, motion(slot, moment)); }

  // A box that holds all that a body covered between two moments.
  Box hull(int slot, float from, float to) const;

  // The first moment at which two bodies overlapped.
  std::optional<float> first_contact(int slot, int other) const;

  // The first moment up to `until` at which a body lay on an edge of the road.
  std::optional<float> first_on_edge(int slot, float until) const;

 private:
  Box box_of(int slot, Motion<float> at) const {
    return world_.users.body(slot).box({at.x, at.y}, direction_of(at.heading));
  }
  std::span<const State> plan_of(int slot) const;  // empty if it followed none
  const Recorded* recording_of(int slot) const;    // null if it followed none
  double clock(int slot, float moment) const;      // of its recording

  const World& world_;
  float duration_;
  double end_time_;
  std::span<const Plan> plans_;
};

}  // namespace lanewise
