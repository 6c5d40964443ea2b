#include "driving/survey.hpp"

#include <algorithm>

#include "driving/lane_choice.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "map/guide.hpp"

namespace lanewise {

namespace {

constexpr float kForesightTime = 8, kShortestForesight = 30;  // s, m

// Where a vehicle's way begins: in its lane, or in the one that it is changing to.
Place start_of_way(const World& world, int slot) {
  const Place own = world.vehicles.place(slot);
  const int shift = world.vehicles.lane_shift[slot];
  const Place target = shift == 0 ? own : world.map->shifted(own, shift).place;
  return target ? target : own;
}

// Lists a vehicle on the lanes with conflicts ahead of it, from approach `end` on, and finds
// the speed for its forks.
int list_approaches(World& world, int slot, int end) {
  Outlook& outlook = world.outlook;
  const float speed = world.vehicles.speed[slot];
  float horizon =
      max(min(kShortestForesight + kForesightTime * speed, kSightRange), outlook.granted[slot]);
  float& fork_speed = outlook.fork_speed[slot] = kInfinity;
  const int most = end + kMostApproaches;
  Place from = start_of_way(world, slot);
  for (int searched = 0; from && -from.s < horizon && searched < kMostLanesSearched && end < most;
       ++searched) {
    const Lane& lane = world.map->lane(from.lane);
    if (lane.conflicts_from - from.s <= horizon &&
        lane.conflicts_to + kLongestClearTail >= from.s) {
      horizon = max(horizon, lane.conflicts_to - from.s + kWaitingPlace);  // to the junction's end
      int& bucket = outlook.bucket_of(from.lane);
      outlook.approaches[end] = {slot, from.lane, from.s, bucket};
      bucket = end++;
    }
    if (lane.length - from.s >= horizon) break;
    from = {world.successor(slot, from.lane), from.s - lane.length};
    if (lane.forks) {
      const float branch_speed = world.map->lane(from.lane).start_speed;
      fork_speed = min(fork_speed, speed_before(branch_speed, -from.s - kGuideDistance));
    }
  }
  return end;
}

// Has the nearest background driver who can still stop with ease wait behind a stuck car.
void let_in(World& world, int stuck, Place beside) {
  constexpr float kEasyBraking = 3.5f;  // m/s^2
  constexpr int kMostAsked = 12;
  const Vehicles& vehicles = world.vehicles;
  Outlook& outlook = world.outlook;
  float back = 0;  // m from `beside` to where the search goes on
  for (int asked = 0; asked < kMostAsked; ++asked) {
    const Neighbour next = Corridor(world, stuck, place_along(world, stuck, beside, -back), kBody)
                               .follower(kSightRange - back);
    if (!next) return;
    const int other = next.slot;
    const float gap = back + next.gap;
    if (vehicles.background[other] &&
        square(vehicles.speed[other]) < 2 * kEasyBraking * (gap - 1)) {
      const Following driver = vehicles.following(other);
      const int watched = outlook.watched[other];
      const Obstacle known{outlook.watched_gap[other],
                           watched == kNone ? 0 : vehicles.lane_speed[watched]};
      const float speed = vehicles.speed[other];
      if (idm_braking(driver, speed, known) > idm_braking(driver, speed, {gap})) return;
      outlook.watched[other] = stuck;
      outlook.watched_gap[other] = gap;
      return;
    }
    back = gap + vehicles.nose[other] + vehicles.tail[stuck] + 1;
  }
}

void help_the_stuck(World& world) {
  const Map& map = *world.map;
  for (int slot = 0; slot < world.vehicles.slots; ++slot) {
    if (!is_stuck(world, slot) || (world.outlook.waited[slot] += kSurveyPeriod) < kPatience)
      continue;
    for (int side : {kLeft, kRight}) {
      const Place beside = map.shifted(world.vehicles.place(slot), side).place;
      if (beside && map.room(beside) > 2 * kChangingRoom) let_in(world, slot, beside);
    }
  }
}

// Whether a background car is out of reach of all others until the next survey, however they
// speed up and steer. Vehicles of other kinds look out for collisions themselves.
LANEWISE_VECTORISED void mark_lonely(Outlook& outlook, const Vehicles& vehicles) {
  constexpr float kTime = kSurveyPeriod + 0.25f;  // s; a survey may be a sub-step late
  constexpr float kBodies = 2 * (kCar.nose() + 0.2f) + kMaxAcceleration * square(kTime);  // m
  for_each_slot(vehicles.slots,
                [&](int slot) { outlook.is_lonely[slot] = vehicles.background[slot]; });
  for (int other = 0; other < vehicles.slots; ++other) {
    if (!vehicles.background[other]) continue;
    const Vector there = vehicles.position(other);
    const float reach = kBodies + kTime * vehicles.speed[other];
    for_each_slot(vehicles.slots, [&](int slot) {
      const Vector apart = vehicles.position(slot) - there;
      outlook.is_lonely[slot] &=
          (dot(apart, apart) > square(reach + kTime * vehicles.speed[slot])) | (slot == other);
    });
  }
}

void survey(World& world) {
  Outlook& outlook = world.outlook;
  const Vehicles& vehicles = world.vehicles;
  world.order.forget_empty_lanes(vehicles);
  std::ranges::fill(outlook.buckets, kNone);
  for (int slot = 0, end = 0; slot < vehicles.slots; ++slot) {
    outlook.granted[slot] = vehicles.control[slot] == Control::kDriver
                                ? outlook.granted[slot] - outlook.travelled[slot]
                                : committed_distance(vehicles.speed[slot]);
    outlook.travelled[slot] = 0;
    if (vehicles.present(slot) && !world.order.is_aside(slot))
      end = list_approaches(world, slot, end);
    outlook.first_approach[slot + 1] = end;
  }

  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (vehicles.control[slot] != Control::kDriver) continue;
    const int claims = heeded_claims(vehicles, slot);
    const Corridor corridor = vehicles.lane_shift[slot] == 0
                                  ? Corridor(world, slot, claims)
                                  : Corridor(world, slot, start_of_way(world, slot), claims);
    const Neighbour leader = corridor.leader();
    Concern concern{leader.slot, leader.gap};
    if (outlook.approaches_of(slot).empty()) {
      outlook.held_at[slot] = kInfinity;
    } else {
      concern = negotiate(world, slot, corridor, leader);
    }
    outlook.watched[slot] = concern.slot;
    outlook.watched_gap[slot] = concern.gap;
  }
  help_the_stuck(world);
  mark_lonely(outlook, vehicles);
}

inline void watch(const Outlook& outlook, Vehicles& vehicles, int slot) {
  const int watched = outlook.watched[slot], other = max(watched, 0);
  const float moves = watched == kNone ? 0 : 1;
  const float gap =
      outlook.watched_gap[slot] + moves * outlook.travelled[other] - outlook.travelled[slot];
  const bool is_gone = (watched != kNone) & !vehicles.present(other);
  const Obstacle ahead{is_gone ? kInfinity : gap, moves * vehicles.lane_speed[other],
                       -vehicles.acceleration[other]};
  const float for_forks = slow_for_bend(
      vehicles.speed[slot], speed_before(outlook.fork_speed[slot], -outlook.travelled[slot]));
  vehicles.acceleration_cap[slot] =
      min(min(vehicles.acceleration_cap[slot], for_forks),
          follow(vehicles.following(slot), vehicles.free_speed(slot), vehicles.speed[slot], ahead));
}

LANEWISE_VECTORISED void watch_all(Outlook& outlook, Vehicles& vehicles, float duration) {
  for_each_slot(vehicles.slots, [&](int slot) { watch(outlook, vehicles, slot); });
  for_each_slot(vehicles.slots,
                [&](int slot) { outlook.travelled[slot] += vehicles.lane_speed[slot] * duration; });
}

}  // namespace

void keep_watch(World& world, float duration) {
  if (world.time >= world.outlook.next_survey) {
    survey(world);
    world.outlook.next_survey = world.time + kSurveyPeriod - kTimeTolerance;
  }
  watch_all(world.outlook, world.vehicles, duration);
}

}  // namespace lanewise
