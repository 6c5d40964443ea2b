#include "driving/lane_needs.hpp"

#include "driving/perception.hpp"

namespace lanewise {

namespace {

// Whether a careful driver at `place` has so much road for the changes to its goal's lane that it
// may as well overtake first.
bool can_put_off_changes(const World& world, int slot, Place place) {
  return world.users.is_careful[slot] && !are_changes_due(world, slot, place);
}

}  // namespace

int side_towards_goal(const World& world, int slot) {
  if (world.users.lane_policy[slot] != LanePolicy::kGapMerge || !world.goal_of(slot)) return 0;
  const Place place = world.users.place(slot);
  const int changes = world.goal_of(slot)->lane_changes(place.lane);
  if (changes == 0 || can_put_off_changes(world, slot, place)) return 0;
  const int side = changes > 0 ? kLeft : kRight;
  return world.map->shifted(place, side).place ? side : 0;
}

float room_for_changes(const World& world, int slot) {
  constexpr float kForesight = 80;  // m
  constexpr float kInside = 1.5f;   // m into a lane, which is clear of the junction before it
  const Map& map = *world.map;
  const Goal& goal = *world.goal_of(slot);
  Place place = world.users.place(slot);
  bool is_here = side_towards_goal(world, slot) != 0;
  if (world.has_classic_rules) {
    const auto changes = static_cast<float>(std::abs(goal.lane_changes(place.lane)));
    const float room = goal.last_chance(place) - kPullOutRoom - kChangingRoom * changes;
    return is_here && map.room(place) == kInfinity && room > -1 ? room : kInfinity;
  }
  // A short lane may leave no time to slow down in it, and so may one that opens late.
  const int coming = world.users.is_careful[slot] ? goal.lane_changes(place.lane) : 0;
  const Place last{place.lane, place.s + goal.last_chance(place) - kInside};
  is_here |= coming != 0 && (map.station(last).flags & open_towards(coming > 0 ? kLeft : kRight));
  const auto needs_change = [&](int lane) {
    const int changes = goal.lane_changes(lane);
    return changes != 0 &&
           (map.station({lane, kInside}).flags & open_towards(changes > 0 ? kLeft : kRight));
  };
  for (int hops = 0; !is_here && (hops == 0 || !needs_change(place.lane)); ++hops) {
    if (goal.has_section_on(place.lane) || hops == kMostLanesSearched) return kInfinity;
    place = {world.successor(slot, place.lane), place.s - map.lane(place.lane).length};
    if (!place || -place.s > kForesight) return kInfinity;
  }
  if (map.room(place) < goal.last_chance(place) + 1) return kInfinity;  // the lane's end holds it
  // Too late to make them all at ease, it still tries for the next.
  for (int made = std::abs(goal.lane_changes(place.lane)); made >= 1; --made) {
    const float room =
        goal.last_chance(place) - kPullOutRoom - (kLeastRoom + 2) * static_cast<float>(made);
    if (max(room, kInside - place.s) > -1) return max(room, kInside - place.s);
  }
  const float last_room = goal.last_chance(place) - kCrossingRoom - 2;
  return world.users.is_careful[slot] && last_room > -1 ? last_room : kInfinity;
}

bool are_changes_due(const World& world, int slot, Place place) {
  constexpr float kTimeForEach = 13, kSpareRoom = 200;  // s, m
  const Goal& goal = *world.goal_of(slot);
  const auto changes = static_cast<float>(std::abs(goal.lane_changes(place.lane)));
  return min(goal.last_chance(place), goal.distance(place)) <=
         kSpareRoom + changes * kTimeForEach * world.users.speed_limit[slot];
}

bool leads_away_from_goal(const World& world, int slot, Place from, Place to) {
  constexpr float kDetour = 40;       // m
  constexpr float kShortestStay = 7;  // s in the other lane
  const Place later{to.lane, to.s + kShortestStay * world.users.speed[slot]};
  const Goal* goal = world.goal_of(slot);
  return goal && goal->reachable(from.lane) &&
         (goal->distance(to) > goal->distance(from) + kDetour ||
          (std::abs(goal->lane_changes(to.lane)) > std::abs(goal->lane_changes(from.lane)) &&
           !can_put_off_changes(world, slot, later)));
}

float warning_distance(const World& world, int slot) {
  constexpr float kWarningTime = 16;  // s
  if (world.has_classic_rules) return kSightRange;
  return max(kWarningTime * world.users.speed_limit[slot], kSightRange);
}

bool merges_at_speed(const World& world, int slot) {
  constexpr float kSlowest = 8;  // m/s
  const RoadUsers& users = world.users;
  const Place place = users.place(slot);
  const Goal* goal = world.goal_of(slot);
  return users.speed[slot] > kSlowest && users.lane_policy[slot] != LanePolicy::kKeep &&
         world.map->room(place) < warning_distance(world, slot) &&
         !(goal && goal->has_section_on(place.lane)) && side_that_goes_on(*world.map, place) != 0;
}

int side_that_goes_on(const Map& map, Place place) {
  int best = 0;
  float most = map.room(place) + 1;
  for (int side : {kLeft, kRight}) {
    const Place beside = map.shifted(place, side).place;
    if (beside && map.room(beside) > most) {
      best = side;
      most = map.room(beside);
    }
  }
  return best;
}

}  // namespace lanewise
