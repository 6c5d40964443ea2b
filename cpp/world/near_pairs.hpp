// The broad phase on networks: the pairs of road users who could touch before the next update of
// the right of way.
//
// Each road user is given a disc that moves straight on at its present velocity, and two are listed
// if their discs may meet. Background traffic is trusted to keep within its discs. For the others,
// the list is complete for as long as everyone is seen to do so.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Lists them for the next `period` seconds.
void list_near_pairs(World& world, float period);

inline bool is_predictable(const RoadUsers& users, int slot) {
  return users.is_background(slot) | (users.control[slot] >= Control::kCoasting);
}

// Whether box_of(slot) lies within its disc for each road user. If so, nobody `is_close` yet.
template <class BoxOf>
inline bool keep_within_discs(World& world, double time, BoxOf box_of) {
  JunctionState& state = world.junctions;
  const RoadUsers& users = world.users;
  const float seconds = clamp(static_cast<float>(time - state.discs_from), 0.0f, state.discs_last);
  for_each_slot(users.slots, [&](int slot) {
    const Box box = box_of(slot);
    const Vector center{state.disc_x[slot] + seconds * state.disc_velocity_x[slot],
                        state.disc_y[slot] + seconds * state.disc_velocity_y[slot]};
    const Vector apart = in_frame(box.direction, box.center - center);
    const Vector corner{std::abs(apart.x) + box.half_length, std::abs(apart.y) + box.half_width};
    const bool is_within = dot(corner, corner) < square(state.disc_radius[slot]);
    state.is_close[slot] = users.present(slot) & !is_within;
  });
  bool has_stray = false;
  for_each_flagged(state.is_close, users.slots, [&](int) { has_stray = true; });
  return !has_stray;
}

// Whether two may have come into contact in this sub-step.
inline bool may_have_met(const RoadUsers& users, int slot, int other) {
  return (users.may_collide[slot] | users.may_collide[other]) &&
         users.driven[slot] + users.driven[other] > 0;
}

}  // namespace lanewise
