#include "simulation/judging.hpp"

#include "simulation/handover.hpp"
#include "world/contacts.hpp"

namespace lanewise {

namespace {

bool has_arrived(const World& world, int slot, const Goal& goal) {
  const RoadUsers& users = world.users;
  const bool in_section = goal.contains(users.place(slot)) && users.cos_error[slot] > 0;
  return (in_section || !goal.needs_section()) &&
         goal.is_reached(in_section, users.box(slot), users.speed[slot], world.time);
}

// Of a road user that has not collided.
Outcome outcome_of(const World& world, int slot) {
  const auto& [goal, deadline, outcome, is_through_traffic] = world.users.mission[slot];
  const Place place = world.users.place(slot);
  if (is_through_traffic && (world.map->station(place).flags & kExit)) {
    return goal && goal->is_missed(place) ? Outcome::kOffroad : Outcome::kSuccess;
  }
  if (is_off_road(world, slot)) return Outcome::kOffroad;
  if (goal && !is_through_traffic && has_arrived(world, slot, *goal)) {
    return world.time > deadline + kTimeTolerance ? Outcome::kTimeout : Outcome::kSuccess;
  }
  return world.time > deadline - kTimeTolerance ? Outcome::kTimeout : Outcome::kRunning;
}

}  // namespace

void judge(World& world) {
  RoadUsers& users = world.users;
  for_each_flagged(users.is_judged, users.slots, [&](int slot) {
    Outcome& outcome = users.mission[slot].outcome;
    if (outcome == Outcome::kRunning) outcome = outcome_of(world, slot);
    if (outcome == Outcome::kRunning) return;
    users.is_judged[slot] = 0;
    if (users.controller[slot] == Controller::kAgent) hand_back(world, slot);
  });
}

}  // namespace lanewise
