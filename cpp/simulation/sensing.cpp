#include "simulation/sensing.hpp"

#include <algorithm>
#include <stdexcept>

#include "driving/perception.hpp"
#include "simulation/prediction.hpp"
#include "world/localisation.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

void add(World& world, int slot, const SensedUser& user) {
  world.users.add(slot, user.id, user.type, checked_motion(*world.map, user.state, user.id));
  keep_rounding_errors(world, slot, user.state, world.substep);
}

// Where lanes fork or join, and more than one holds a point, it is in the one that leads to `goal`.
LanePosition locate_bound_for(const Map& map, Vector point, Vector direction, const Goal* goal) {
  constexpr float kAlong = 0.7f;  // cosine
  constexpr float kDetour = 5;    // m
  const LanePosition nearest = map.locate(point, direction);
  if (!goal) return nearest;
  LanePosition best = nearest;
  for (const Conflict& conflict : map.lane(nearest.place.lane).conflicts) {
    if (nearest.place.s < conflict.from - 1 || nearest.place.s > conflict.to + 1) continue;
    const Place guess{conflict.other_lane, conflict.other_s + nearest.place.s - conflict.s};
    const LanePosition other = map.project_from(guess, point);
    if (map.within_lane(other) && dot(other.tangent, direction) > kAlong &&
        goal->distance(other.place) + kDetour < goal->distance(best.place)) {
      best = other;
    }
  }
  return best;
}

}  // namespace

History continue_history(World& world, const std::optional<History>& before) {
  constexpr double kLongestGap = 2.5;  // s between two states that still belong together
  RoadUsers& users = world.users;
  const int ego = world.ego;
  const double elapsed = before ? world.time - before->time : kInfinity;
  if (elapsed > -kTimeTolerance && elapsed < kLongestGap) {
    users.acceleration[ego] =
        elapsed < kTimeTolerance ? before->acceleration
                                 : static_cast<float>((users.speed[ego] - before->speed) / elapsed);
    users.stopped_at[ego] = before->stopped_at;
    if (before->speed < kCrawl && users.speed[ego] < kCrawl)
      users.wait[ego] = {before->wait.since, static_cast<float>(world.time)};
  }
  if (users.speed[ego] < kCrawl) users.wait[ego].go_on(world.time);
  note_stop(world, ego);
  return {world.time, users.speed[ego], users.acceleration[ego], users.wait[ego],
          users.stopped_at[ego]};
}

SensedTraffic::SensedTraffic(std::shared_ptr<const Map> map, std::vector<SensedUser> users,
                             const std::vector<std::pair<int, LightState>>& live_lights)
    : map_(std::move(map)), users_(std::move(users)), positions_(users_.size()) {
  if (live_lights.empty()) return;
  auto states = std::make_shared<std::vector<std::optional<LightState>>>(map_->lights().size());
  for (const auto& [light, state] : live_lights) states->at(light) = state;
  live_lights_ = std::move(states);
}

LanePosition SensedTraffic::locate(int row, const Goal* goal) const {
  const SensedUser& user = users_.at(row);
  const Motion<float> motion = checked_motion(*map_, user.state, user.id);
  const Vector point{motion.x, motion.y};
  if (user.hint) {
    const LanePosition hinted = map_->project_from(user.hint, point);
    if (map_->within_lane(hinted)) return hinted;
  }
  World alone(map_, 1);
  add(alone, 0, user);
  if (!user.hint) return locate_bound_for(*map_, point, alone.users.direction(0), goal);
  // A step's own localisation follows the links. Only a player never leaves the map in it.
  alone.users.set_controller(0, Controller::kPlayer, {goal});
  put_in_lane(alone, 0, map_->project_from(user.hint, point));
  localise(alone, 0);
  return map_->project_from(alone.users.place(0), point);
}

World SensedTraffic::seen_by(int row, const Goal* goal, double range) {
  const State& own = users_.at(row).state;
  std::vector<int> rows{row};
  for (int other = 0; other < std::ssize(users_); ++other) {
    const SensedUser& user = users_[other];
    const double x = user.state.x - own.x, y = user.state.y - own.y;
    // A city's pavements hold many people, who matter only nearby.
    constexpr double kShareForPeople = 1.0 / 3;
    const double sight = user.type.kind == Kind::kPedestrian ? kShareForPeople * range : range;
    if (other != row && user.is_seen_by_others && x * x + y * y < sight * sight) {
      rows.push_back(other);
    }
  }
  if (rows.size() > kMostRoadUsers)
    throw std::invalid_argument("a world holds 1 to 4,096 vehicles");

  const auto is_person = [&](int each) { return users_[each].type.kind == Kind::kPedestrian; };
  World world(map_, static_cast<int>(rows.size()), std::ranges::any_of(rows, is_person));
  world.time = own.time;
  world.live_lights = live_lights_;
  add(world, 0, users_[row]);
  world.users.mission[0].goal = goal;
  put_in_lane(world, 0, locate(row, goal));
  for (int slot = 1; slot < std::ssize(rows); ++slot) {
    std::optional<LanePosition>& position = positions_[rows[slot]];
    if (!position) position = locate(rows[slot], nullptr);
    add(world, slot, users_[rows[slot]]);
    put_in_lane(world, slot, *position);
  }
  World seen = predict(world, 0);
  seen.users.set_driver(seen.ego, {});
  return seen;
}

}  // namespace lanewise
