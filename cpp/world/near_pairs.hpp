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

// Whether box_of(slot) lies within its disc for each road user. If so, `is_close` is cleared.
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

// Calls visit(slot, other) for the near pairs that touch(slot, other), if one of them is flagged as
// `may_collide` and one has moved. If the list `is_complete`, all who touch are marked `is_close`.
template <class Touch, class Visit>
inline void for_each_touching_pair(World& world, bool is_complete, Touch touch, Visit visit) {
  const RoadUsers& users = world.users;
  for (const auto& [slot, other] : world.junctions.near_pairs) {
    const bool is_due = (users.may_collide[slot] | users.may_collide[other]) &&
                        users.driven[slot] + users.driven[other] > 0;
    if ((is_complete || is_due) && users.present(slot) && users.present(other) &&
        touch(slot, other)) {
      world.junctions.is_close[slot] = world.junctions.is_close[other] = true;
      if (is_due) visit(slot, other);
    }
  }
}

}  // namespace lanewise
