#include "simulation/prediction.hpp"

#include <algorithm>

#include "driving/stopping.hpp"
#include "simulation/step.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

// Whether a road user goes its own way: it walks, is off its lane, or faces across it.
bool ignores_lanes(const World& world, int slot) {
  const RoadUsers& users = world.users;
  return users.kind[slot] == Kind::kPedestrian ||
         std::abs(users.offset[slot]) >
             users.lane_half_width[slot] + min(users.half_width[slot], 1.0f) ||
         users.cos_error[slot] < 0.5f;
}

bool is_at_kerb(const World& world, int slot) {
  return std::abs(world.users.offset[slot]) > kDefaultCar.width;
}

void assume_driver(World& world, int slot) {
  constexpr float kLeavingSpeed = 0.3f;  // m/s sideways that mark a lane change
  RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const bool is_parked = users.control[slot] == Control::kParked && !world.has_classic_rules;
  const int side = users.side_claim[slot] & kVisible ? users.side[slot] : 0;
  const bool leaving = static_cast<float>(side) * speed * users.sin_error[slot] > kLeavingSpeed;
  users.set_driver(slot, {{.desired_speed = max(speed, 1e-3f), .time_headway = 0.5f}, {}},
                   leaving ? side : 0);
  // IDM would not keep a parked car quite still.
  if (speed < 0.1f) users.set_command(slot, {Control::kTracking, -1});
  // Nobody's route can be observed, so all are expected to take the ego's.
  if (slot != world.ego) users.set_controller(slot, Controller::kBehavior, {world.kept_goal.get()});
  world.junctions.forget(slot);
  if (slot != world.ego &&
      (is_parked || ignores_lanes(world, slot) || (speed < 0.1f && is_at_kerb(world, slot)))) {
    const bool stays =
        speed < 0.1f && (world.has_classic_rules || users.kind[slot] != Kind::kPedestrian);
    users.set_command(slot, {stays ? Control::kParked : Control::kCoasting});
    put_in_lane(world, slot, world.map->project_from(users.place(slot), users.position(slot)));
  }
  claim_side(world, slot);
}

// Makes the vehicle in `slot` the ego of a world that has no scene.
void make_ego(World& world, int slot) {
  const Mission& mission = world.users.mission[slot];
  world.ego = slot;
  world.kept_goal = mission.goal ? mission.goal->shared_from_this() : nullptr;
  const Outcome outcome = world.is_player(slot) ? mission.outcome : Outcome::kRunning;
  world.users.set_controller(slot, Controller::kPlayer, {mission.goal, mission.deadline, outcome});
}

// A world without a scene that holds some of another's road users, the first of them as its ego.
World part_of(const World& whole, std::span<const int> slots) {
  World part(whole.map, static_cast<int>(slots.size()), whole.is_network());
  part.time = whole.time;
  part.substep = whole.substep;
  part.has_classic_rules = whole.has_classic_rules;
  part.slow_side_bias = whole.slow_side_bias;
  part.light_clock = whole.light_clock;
  part.live_lights = whole.live_lights;
  for (int slot = 0; slot < std::ssize(slots); ++slot) {
    part.users.copy_row(whole.users, slots[slot], slot);
    const int claim = whole.order.is_aside(slots[slot]) ? kAside : kBody;
    part.order.list(slot, slot, part.users.lane[slot], claim);
    if (slot == 0) make_ego(part, slot);
    assume_driver(part, slot);
  }
  part.order.refresh(part.users);
  return part;
}

}  // namespace

World predict(const World& world, int slot) {
  World copy = world;
  make_ego(copy, slot);
  copy.scene = nullptr;
  copy.playbacks.clear();
  copy.script = {};
  copy.walks.clear();
  copy.lapses.clear();
  copy.has_incidents = false;
  copy.imperfections = {};
  copy.seed = 0;
  copy.random = Random();
  for (int other = 0; other < copy.users.slots; ++other) {
    if (copy.users.present(other)) assume_driver(copy, other);
  }
  copy.order.refresh(copy.users);
  return copy;
}

void assume_steady_traffic(World& predicted) {
  RoadUsers& users = predicted.users;
  predicted.hides_routes = true;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == predicted.ego || users.control[slot] != Control::kDriver) continue;
    users.set_command(
        slot, {Control::kTracking, min(users.acceleration[slot], 0.0f), 0, users.lane_shift[slot]});
  }
  // A step begins with the choice of lanes, which has to know of the lines ahead.
  if (predicted.is_network() && !predicted.has_classic_rules)
    find_stop(predicted, predicted.ego, users.place(predicted.ego));
}

World predict_nearby(const World& world, int slot, float range) {
  const RoadUsers& users = world.users;
  std::vector<int> nearby{slot};
  bool is_everyone = true;
  for (int other = 0; other < users.slots; ++other) {
    if (other == slot || !users.present(other)) continue;
    const Vector offset = users.position(other) - users.position(slot);
    if (dot(offset, offset) <= square(range)) {
      nearby.push_back(other);
    } else {
      is_everyone = false;
    }
  }
  if (is_everyone) return predict(world, slot);
  // In driving order, so that the part's own order has little left to sort.
  std::ranges::sort(nearby.begin() + 1, nearby.end(), {},
                    [&](int other) { return users.track[other]; });
  return part_of(world, nearby);
}

CommandedPath path_under_command(const View& view, float curvature, double duration,
                                 double horizon) {
  constexpr double kCoarseSubstep = 0.25;  // s
  // A world of one row, so that the cost does not grow with the traffic.
  World alone = part_of(view.world, std::array{view.slot});
  alone.users.is_judged[alone.ego] = 0;
  alone.users.curvature[alone.ego] = curvature;
  alone.set_command(alone.ego, view.command);

  std::vector<State> path;
  path.reserve(16);
  path.push_back(state_of(alone, alone.ego));
  trace(alone, alone.ego, duration, path);
  const float reached = alone.users.curvature[alone.ego];
  alone.substep = kCoarseSubstep;
  if (horizon > duration + kTimeTolerance) trace(alone, alone.ego, horizon - duration, path);
  return {std::move(path), reached};
}

}  // namespace lanewise
