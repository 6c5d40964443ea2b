#include "simulation/self_play.hpp"

#include <algorithm>
#include <utility>

#include "simulation/handover.hpp"
#include "simulation/replay.hpp"
#include "world/contacts.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr std::uint64_t kGoalSalt = 0x676F616C;  // keeps this draw apart from others by id
// Mean speeds, as shares of the speed limit, that a player may be asked for: through a town with
// its junctions and queues, and on the open road.
constexpr float kTownPace = 0.4f, kOpenRoadPace = 0.75f;
constexpr float kShortestDrive = 3;  // m that a recorded vehicle must have left to go

// Metres along a car's lanes to where the map ends; infinite on a ring road.
float distance_to_exit(const World& world, int slot) {
  Place place = world.users.place(slot);
  for (int searched = 0; searched < kMostLanesSearched; ++searched) {
    place = {world.successor(slot, place.lane), place.s - world.map->lane(place.lane).length};
    if (!place) return -place.s;
  }
  return kInfinity;
}

// Whether a car has missed its goal, or is too near its last chance for the changes that it needs.
bool is_out_of_reach(const RoadUsers& users, int slot, const Goal& goal) {
  constexpr float kChangeTime = 10;  // s for each, with the search for a gap
  const Place place = users.place(slot);
  const auto changes = static_cast<float>(std::abs(goal.lane_changes(place.lane)));
  return goal.is_missed(place) ||
         (changes > 0 && goal.last_chance(place) < changes * kChangeTime * users.speed[slot]);
}

std::optional<Mission> mission_of_generated(World& world, int slot) {
  RoadUsers& users = world.users;
  const Place place = users.place(slot);
  const double time_limit = world.traffic().trips[world.trip].time_limit;
  const bool is_town = world.traffic().scatter.count > 0;
  const float pace = is_town ? kTownPace : kOpenRoadPace;
  const auto reach = static_cast<float>(pace * users.speed_limit[slot] * time_limit);
  const Random random(scramble(world.seed ^ kGoalSalt) +
                      static_cast<std::uint64_t>(users.id[slot]));
  if (const Goal* near = world.scene->self_play->goals.draw(place, reach, random)) {
    return Mission{near, world.time + time_limit};
  }

  // Otherwise it goes where it would have gone anyway.
  const Mission as_background = users.mission[slot];
  choose_goal(world, slot);
  Mission mission = std::exchange(users.mission[slot], as_background);
  mission.deadline = world.time + time_limit;
  if (!world.has_classic_rules && mission.goal && is_out_of_reach(users, slot, *mission.goal))
    return {};
  // A built-in scenario's time limit is made for the cars that it starts with.
  if (!is_town && world.time == 0) return mission;
  const float way =
      mission.is_through_traffic ? distance_to_exit(world, slot) : mission.goal->distance(place);
  return way <= reach ? std::optional(mission) : std::nullopt;
}

bool touches_another(const RoadUsers& users, int slot) {
  for (int other = 0; other < users.slots; ++other) {
    if (other != slot && users.present(other) && overlap(users.box(slot), users.box(other))) {
      return true;
    }
  }
  return false;
}

std::optional<Mission> mission_of_recorded(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const auto [vehicle, clock, earlier_clock] = world.playbacks[slot];
  const std::optional<RecordedDrive>& drive = world.scene->self_play->drives[vehicle];
  if (!drive || clock < drive->start - kTimeTolerance || clock >= drive->end) return {};
  const float way = drive->goal->distance(users.place(slot));
  const bool is_in_lane = !world.order.is_aside(slot) && users.cos_error[slot] > 0.5f;
  if (way < kShortestDrive || way == kInfinity || !is_in_lane || is_off_road(world, slot) ||
      touches_another(users, slot)) {
    return {};
  }
  const double share_left = (drive->end - clock) / (drive->end - drive->start);
  return Mission{drive->goal.get(), world.time + share_left * drive->time_limit};
}

std::optional<Mission> mission_of(World& world, int slot) {
  const RoadUsers& users = world.users;
  if (users.control[slot] == Control::kReplay) return mission_of_recorded(world, slot);
  const bool is_free = users.controller[slot] == Controller::kBackground &&
                       users.kind[slot] == Kind::kCar &&
                       users.mission[slot].outcome == Outcome::kRunning;
  return is_free ? mission_of_generated(world, slot) : std::nullopt;
}

}  // namespace

int generated_cars(const Traffic& traffic) {
  int cars = traffic.scatter.count - std::ranges::any_of(traffic.platoons, &Platoon::may_hold_ego);
  for (const Platoon& platoon : traffic.platoons) {
    // The centimetre allows for rounding in the sum of the spacings.
    const float length = platoon.to - platoon.from + 0.01f;
    cars += min(platoon.count, 1 + static_cast<int>(length / traffic.spacing_in(platoon).low));
  }
  return cars;
}

int seats_needed(const Traffic& traffic) {
  return 1 + generated_cars(traffic) + most_at_once(traffic.recording, false);
}

// Neighbours in the table are often neighbours on the road. Where only some can play, they are
// taken from all over it, so that they drive among the others and not only among themselves.
Candidates::Candidates(World& world) : world_(world) {
  if (world.scene->self_play->most_players == kMostRoadUsers) return;
  constexpr int kPrime = 7919;  // above any number of slots, so that each is met once
  stride_ = kPrime;
  first_ = Random(world.seed + periods_until(1, world.time)).below(world.users.used);
}

int Candidates::next_to_join() {
  for (const int slots = world_.users.used; asked_ < slots;) {
    const int slot = (first_ + stride_ * asked_++) % slots;
    if (const std::optional<Mission> mission = mission_of(world_, slot)) {
      make_player(world_, slot, *mission);
      return slot;
    }
  }
  return kNone;
}

}  // namespace lanewise
