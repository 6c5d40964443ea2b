#include "simulation/judging.hpp"

#include "map/rim.hpp"
#include "simulation/handover.hpp"
#include "world/contacts.hpp"

namespace lanewise {

namespace {

bool has_arrived(const World& world, int slot, const Goal& goal) {
  const RoadUsers& users = world.users;
  if (goal.period() > 0 && !period_ends(goal.period(), world.time - world.substep, world.time))
    return false;
  const bool in_section = goal.contains(users.place(slot)) && users.cos_error[slot] > 0;
  return (in_section || !goal.needs_section()) &&
         goal.is_reached(in_section, users.box(slot), users.speed[slot], world.time);
}

// At the rim, only the kerbs that run along the lane count.
bool is_only_over_rim(const World& world, int slot) {
  constexpr float kAlong = 0.7f;  // cosine
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const Place place = users.place(slot);
  if (world.has_classic_rules || !is_at_rim(map, place, users.body(slot))) return false;
  if (is_past_rim(map, place)) return true;
  const Box box = users.box(slot);
  const Station& station = map.station(place);
  bool is_off = place.s < -users.nose[slot] || (std::abs(users.offset[slot]) > station.half_width &&
                                                !map.edges().enclose(box.center));
  map.edges().near(box.bounds(), [&](Segment edge) {
    const Vector span = edge.to - edge.from;
    is_off |= std::abs(dot(span, station.tangent)) > kAlong * norm(span) && overlap(box, edge);
  });
  return !is_off;
}

// Of a road user that has not collided.
Outcome outcome_of(const World& world, int slot) {
  const auto& [goal, deadline, outcome, is_through_traffic] = world.users.mission[slot];
  const Place place = world.users.place(slot);
  if (is_through_traffic && (world.map->station(place).flags & kExit)) {
    return goal && goal->is_missed(place) ? Outcome::kOffroad : Outcome::kSuccess;
  }
  if (has_left_road(world, slot)) return Outcome::kOffroad;
  if (goal && !is_through_traffic && has_arrived(world, slot, *goal)) {
    return world.time > deadline + kTimeTolerance ? Outcome::kTimeout : Outcome::kSuccess;
  }
  // There is no way back from beyond the rim, so only a goal that names no place is still open.
  if (!world.has_classic_rules && goal && goal->names_place() && is_past_rim(*world.map, place))
    return Outcome::kTimeout;
  return world.time > deadline - kTimeTolerance ? Outcome::kTimeout : Outcome::kRunning;
}

}  // namespace

bool has_left_road(const World& world, int slot) {
  return is_off_road(world, slot) && !is_only_over_rim(world, slot);
}

void judge(World& world) {
  RoadUsers& users = world.users;
  for_each_flagged(users.is_judged, users.used, [&](int slot) {
    Outcome& outcome = users.mission[slot].outcome;
    if (outcome == Outcome::kRunning) outcome = outcome_of(world, slot);
    if (outcome == Outcome::kRunning) return;
    users.is_judged[slot] = 0;
    if (users.controller[slot] == Controller::kAgent) hand_back(world, slot);
  });
}

}  // namespace lanewise
