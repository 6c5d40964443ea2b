#include "measuring/margin.hpp"

#include "measuring/encounters.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kLeastHeadway = 0.5f, kLeastTime = 0.95f;  // s
constexpr float kRecovery = 3;                             // s after a cut-in or the start
constexpr float kCreeping = 2;                             // m/s

// Whether a vehicle is in line with the ego, and not only somewhere in its lane.
bool is_in_line(const World& world, int ego, int other) {
  const RoadUsers& users = world.users;
  const float widths = users.half_width[ego] + users.half_width[other];
  const Place own = users.place(ego);
  const bool is_on_way = users.lane[other] == own.lane;
  const float aside =
      is_on_way ? users.offset[other] : to_corridor(world, ego, users.position(other)).y;
  return std::abs(aside - users.offset[ego]) < widths;
}

// The nearest vehicle in line with the ego, in its own lane or one that it reaches into.
Neighbour leader_of(const World& world, int ego) {
  constexpr int kMostSkipped = 3;
  const RoadUsers& users = world.users;
  Neighbour nearest;
  const auto search = [&](Place from) {
    const Corridor corridor(world, ego, from, kBody);
    for (int skipped = 0; skipped < kMostSkipped; ++skipped) {
      const Neighbour found = corridor.leader(skipped);
      if (!found || found.gap >= nearest.gap) return;
      if (found.gap <= 0 || !is_in_line(world, ego, found.slot)) continue;
      nearest = found;
      return;
    }
  };
  search(users.place(ego));
  if (users.side_claim[ego] & kBody) search(users.side_place(ego));
  return nearest;
}

std::int64_t id_of(const World& world, Neighbour neighbour) {
  return neighbour ? world.users.id[neighbour.slot] : kNone;
}

// The seconds that the ego has to fall back from a leader that it has not chosen.
float time_to_recover(const World& world, Neighbour leader, float speed) {
  constexpr float kShortHeadway = 1, kShortTime = 2.5f;  // s
  if (!leader) return 0;
  const float closing = speed - world.users.speed[leader.slot];
  return leader.gap < max(kShortHeadway * speed, kShortTime * closing) ? kRecovery : 0;
}

// Where a road user will be if it keeps its speed and its course relative to its lanes.
Box along_lanes(const World& world, int slot, float speed, float seconds) {
  constexpr float kAligned = 0.7f;  // cosine
  const RoadUsers& users = world.users;
  Vector error{users.cos_error[slot], users.sin_error[slot]};
  const float distance = speed * seconds;
  if (error.x < kAligned || users.kind[slot] == Kind::kPedestrian) {
    const Vector direction = users.direction(slot);
    return users.body(slot).box(users.position(slot) + distance * direction, direction);
  }
  // In a tight bend, everyone cuts the corner and then comes back.
  if (users.station_flags[slot] & kTight) error = {1, 0};
  const auto [point, tangent] =
      world.map->pose(place_along(world, slot, users.place(slot), distance * error.x),
                      users.offset[slot] + distance * error.y);
  return users.body(slot).box(point, error.x * tangent + error.y * left_of(tangent));
}

// In a bend, straight lines alone would have the ego hit whatever is parked there or comes its way.
bool meet_along_lanes(const Sample& sample, int other) {
  constexpr int kMoments = 10;
  const World& world = sample.world;
  for (int moment = 1; moment <= kMoments; ++moment) {
    const float seconds = kLeastTime * static_cast<float>(moment) / kMoments;
    if (overlap(along_lanes(world, sample.ego, sample.speed, seconds),
                along_lanes(world, other, world.users.speed[other], seconds))) {
      return true;
    }
  }
  return false;
}

// Whether a vehicle goes the ego's way, but comes across from another lane.
bool is_cutting_in(const RoadUsers& users, int ego, int other) {
  constexpr float kAligned = 0.8f, kSideways = 0.2f;  // a cosine, m/s
  const float side = cross(users.direction(ego), users.position(other) - users.position(ego));
  const float towards = users.speed[other] * users.sin_error[other] * (side > 0 ? -1.0f : 1.0f);
  return dot(users.direction(ego), users.direction(other)) > kAligned &&
         users.lane[other] != users.lane[ego] && towards > kSideways;
}

}  // namespace

float headway_of(const World& world, int ego, float speed) {
  return speed > kCreeping ? leader_of(world, ego).gap / speed : kInfinity;
}

MarginWatch::MarginWatch(const World& start, int ego) : start_(start.time) {
  const Neighbour leader = leader_of(start, ego);
  leader_ = id_of(start, leader);
  forced_until_ = start.time + time_to_recover(start, leader, start.users.speed[ego]);
}

void MarginWatch::measure(const Sample& sample, bool is_changing_lanes) {
  watch_headway(sample, is_changing_lanes);
  watch_close_calls(sample, is_changing_lanes);
}

void MarginWatch::watch_headway(const Sample& sample, bool is_changing_lanes) {
  constexpr float kFallingBack = 0.3f;  // m/s
  const World& world = sample.world;
  const Neighbour leader = leader_of(world, sample.ego);
  const float headway = sample.speed > kCreeping ? leader.gap / sample.speed : kInfinity;
  if (std::exchange(leader_, id_of(world, leader)) != leader_) {
    forced_until_ =
        world.time + (is_changing_lanes ? 0 : time_to_recover(world, leader, sample.speed));
  }
  gap_ = leader.gap;
  least_headway_ = min(least_headway_, headway);
  if (headway >= kLeastHeadway || world.time < forced_until_ ||
      world.users.speed[leader.slot] > sample.speed + kFallingBack) {
    return;
  }
  tailgating_ += sample.elapsed;
  if (!closest_tailgating_ || headway < closest_tailgating_->value) {
    closest_tailgating_ = {world.time, "tailgating", leader_, headway};
  }
}

void MarginWatch::watch_close_calls(const Sample& sample, bool is_changing_lanes) {
  constexpr float kSameCall = 2, kFirstReaction = 1;  // s
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  if (world.time < start_ + kFirstReaction) return;
  const Box own = users.box(sample.ego);
  const Vector velocity = sample.velocity();
  for (int other : sample.nearby) {
    const float time = time_to_contact(own, users.box(other), users.velocity(other) - velocity);
    if (time > kLeastTime) continue;
    const bool is_forced = users.id[other] == leader_
                               ? world.time < forced_until_
                               : !is_changing_lanes && is_cutting_in(users, sample.ego, other);
    if (is_forced || !has_to_mind(world, sample.ego, sample.speed, other) ||
        !world.on_one_level(sample.ego, other) || !meet_along_lanes(sample, other)) {
      continue;
    }
    close_calls_ += world.time > std::exchange(last_close_call_, world.time) + kSameCall;
    if (!first_close_call_) first_close_call_ = {world.time, "close_call", users.id[other], time};
  }
}

void MarginWatch::report(Readings& readings) const {
  readings.add("min_headway", least_headway_);
  readings.add("tailgating", tailgating_);
  readings.add(closest_tailgating_);
  readings.add("close_calls", close_calls_);
  readings.add(first_close_call_);
}

}  // namespace lanewise
