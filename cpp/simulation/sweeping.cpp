#include "simulation/sweeping.hpp"

#include "map/rim.hpp"
#include "world/contacts.hpp"
#include "world/corridor.hpp"
#include "world/near_pairs.hpp"

namespace lanewise {

namespace {

// Whether a vehicle has stayed well inside a plain stretch of its lane, and behind its leader. Two
// that have cannot have met.
inline bool has_cruised(const RoadUsers& users, int slot) {
  constexpr float kClearance = 0.3f;  // m; more than a plain lane can be off by
  const float driven = users.driven[slot], reach = driven + users.nose[slot];
  const float bend = std::abs(users.curvature[slot]) + std::abs(users.lane_curvature[slot]);
  const float aside = std::abs(users.offset[slot]) +
                      reach * (std::abs(users.sin_error[slot]) + 0.5f * bend * reach);
  return (users.is_well_inside[slot] != 0) & !users.has_given_motion(slot) &
         (users.lane_shift[slot] == 0) & (reach < kPlainMargin) &
         (aside + users.half_width[slot] + kClearance < users.lane_half_width[slot]) &
         (driven + kLongestPlainTail < users.gap[slot]);
}

// Flags in `may_collide` those whose way has to be looked at.
LANEWISE_VECTORISED void flag_exposed(RoadUsers& users, bool is_long) {
  if (is_long) {
    for_each_slot(users.slots, [&](int slot) {
      users.may_collide[slot] = users.present(slot) & !has_cruised(users, slot);
    });
  } else {
    for_each_slot(users.slots, [&](int slot) {
      users.may_collide[slot] = users.present(slot) & users.has_leapt(slot);
    });
  }
}

// A box that holds all that a body covered on its arc. It is quicker than the hull, and looser.
inline Box trail_of(const RoadUsers& users, int slot) {
  const float driven = users.driven[slot], half_width = users.half_width[slot];
  const float nose = users.nose[slot], behind = users.tail[slot] + driven;
  const float sway = std::abs(users.curvature[slot]) * driven * (nose + behind + half_width);
  return {users.position(slot) + 0.5f * (nose - behind) * users.direction(slot),
          users.direction(slot), 0.5f * (nose + behind) + sway, half_width + sway};
}

Box covered_by(const RoadUsers& users, const Passage& passage, int slot) {
  return users.has_given_motion(slot) ? passage.hull(slot, 0, 1) : trail_of(users, slot);
}

// The broad phase: flags those that may have reached into what the one in `slot` has covered.
LANEWISE_VECTORISED void flag_crossing(RoadUsers& users, int slot, Box covered) {
  const bool passes_through = users.passes_through_its_like(slot);
  const bool is_on_arc = !users.has_given_motion(slot);
  for_each_slot(users.slots, [&](int other) {
    const Box trail = trail_of(users, other);
    const Vector apart = in_frame(covered.direction, trail.center - covered.center);
    const bool is_near =
        (std::abs(apart.x) < covered.half_length + trail.reach(covered.direction)) &
        (std::abs(apart.y) < covered.half_width + trail.reach(left_of(covered.direction)));
    // Given motion leaves no such trail. That pair waits for the other's turn, if it gets one.
    const bool can_wait = is_on_arc & (users.may_collide[other] != 0);
    const bool is_given = users.has_given_motion(other);
    const bool counts = users.present(other) & (other != slot) &
                        !(passes_through & users.passes_through_its_like(other));
    users.scratch[other] = counts & ((is_given & !can_wait) | (!is_given & is_near));
  });
}

// A recorded road user that appears at the end of a sub-step was not there during it.
bool has_just_appeared(const World& world, int slot) {
  return world.users.control[slot] == Control::kReplay && !world.playbacks[slot].earlier_clock;
}

void sweep_pair(World& world, const Passage& passage, int slot, int other) {
  const RoadUsers& users = world.users;
  if (has_just_appeared(world, other) || overlap(users.box(slot), users.box(other))) return;
  const std::optional<float> moment = passage.first_contact(slot, other);
  if (!moment) return;
  const auto place_of = [&](int each) {
    return place_along(world, each, users.place(each), *moment * users.driven[each]);
  };
  if (!world.map->are_separated(place_of(slot), place_of(other))) note_contact(world, slot, other);
}

// Given motion leaves no trail, and may have been anywhere.
LANEWISE_VECTORISED bool keep_trails_within_discs(World& world, double time) {
  return keep_within_discs(world, time, [&](int slot) {
    Box trail = trail_of(world.users, slot);
    trail.half_length += world.users.has_given_motion(slot) ? kInfinity : 0;
    return trail;
  });
}

// Returns whether only those who are `is_close` can have met anyone.
bool sweep_near_pairs(World& world, const Passage& passage) {
  RoadUsers& users = world.users;
  const bool is_complete =
      world.junctions.has_discs && keep_trails_within_discs(world, passage.time(1));
  for (const auto& [slot, other] : world.junctions.near_pairs) {
    if (may_have_met(users, slot, other) && !users.has_given_motion(slot) &&
        !users.has_given_motion(other) && users.present(slot) && users.present(other) &&
        overlap(trail_of(users, slot), trail_of(users, other))) {
      world.junctions.is_close[slot] = world.junctions.is_close[other] = true;
      sweep_pair(world, passage, slot, other);
    }
  }
  for_each_slot(users.slots,
                [&](int slot) { users.may_collide[slot] &= !is_predictable(users, slot); });
  return is_complete;
}

void sweep_for_collisions(World& world, const Passage& passage) {
  RoadUsers& users = world.users;
  const bool is_complete = world.is_network() && sweep_near_pairs(world, passage);
  for_each_flagged(users.may_collide, users.slots, [&](int slot) {
    if ((is_complete && !world.junctions.is_close[slot]) || has_just_appeared(world, slot)) return;
    flag_crossing(users, slot, covered_by(users, passage, slot));
    for_each_flagged(users.scratch, users.slots,
                     [&](int other) { sweep_pair(world, passage, slot, other); });
  });
}

// The first moment at which a road user was in a goal that may have been too short to hold it at
// the sub-step's end.
std::optional<float> first_in_goal(const World& world, const Passage& passage, int slot) {
  constexpr float kStride = 0.1f;  // m
  constexpr float kMostStrides = 1024;
  const RoadUsers& users = world.users;
  const auto& [goal, deadline, outcome, is_through_traffic] = users.mission[slot];
  if (!goal || is_through_traffic || goal->period() > 0) return {};
  const float driven = users.driven[slot];
  Place place = users.place(slot);
  if (goal->needs_section()) {
    if (goal->distance(place) > 2 * driven || goal->contains(place)) return {};
    // With a margin, since a vehicle need not move along the centre line.
    if (goal->contains(place_along(world, slot, place, 1.1f * driven))) return {};
  }

  const float strides = min(std::ceil(driven / kStride), kMostStrides);
  for (float stride = 1; stride < strides; ++stride) {
    const float moment = stride / strides;
    if (passage.time(moment) > deadline) break;
    const Motion<float> then = passage.motion(slot, moment);
    const LanePosition position = world.map->project_from(
        place_along(world, slot, place, driven / strides), {then.x, then.y});
    place = position.place;
    const Box body = passage.box(slot, moment);
    const bool in_section = goal->contains(place) && world.map->within_lane(position) &&
                            dot(position.tangent, body.direction) > 0;
    if (!goal->is_reached(in_section, body, then.speed, passage.time(moment))) continue;
    const bool may_jut_out =
        !world.has_classic_rules && is_at_rim(*world.map, place, users.body(slot));
    if (may_jut_out || !world.map->edges().touch(body)) return moment;
  }
  return {};
}

// Whether a road user was on the road at the start and at `until`, but not all the time between.
bool has_strayed(const World& world, const Passage& passage, int slot, float until) {
  const RoadEdges& edges = world.map->edges();
  const auto is_on_road = [&](float moment) {
    const Box body = passage.box(slot, moment);
    return !edges.touch(body) && edges.enclose(body.center);
  };
  return edges.touch(covered_by(world.users, passage, slot)) && is_on_road(until) &&
         passage.first_on_edge(slot, until) && is_on_road(0);
}

}  // namespace

void sweep(World& world, const Passage& passage) {
  RoadUsers& users = world.users;
  const bool is_long = passage.duration() > kLongestUnswept;
  flag_exposed(users, is_long);
  sweep_for_collisions(world, passage);
  for_each_flagged(users.is_judged, users.slots, [&](int slot) {
    Outcome& outcome = users.mission[slot].outcome;
    if (outcome != Outcome::kRunning || !(is_long || users.has_leapt(slot))) return;
    const std::optional<float> arrival = first_in_goal(world, passage, slot);
    if (users.may_collide[slot] && has_strayed(world, passage, slot, arrival.value_or(1))) {
      outcome = Outcome::kOffroad;
    } else if (arrival) {
      outcome = Outcome::kSuccess;
    }
  });
}

}  // namespace lanewise
