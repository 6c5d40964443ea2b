#include "measuring/meter.hpp"

#include "driving/idm.hpp"
#include "measuring/encounters.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

float distance_to_goal(const World& world) {
  return world.goal ? world.goal->distance(world.vehicles.place(world.ego)) : kInfinity;
}

Neighbour follower_at(const World& world, Place place) {
  return Corridor(world, world.ego, place, kBody).follower();
}

std::int64_t id_of_follower(const World& world) {
  const Neighbour follower = follower_at(world, world.vehicles.place(world.ego));
  return follower ? world.vehicles.id[follower.slot] : kNone;
}

double defined(float value) { return value < kInfinity ? value : kUndefined; }

}  // namespace

Meter::Meter(const World& start, const Rss& rss)
    : rss_(rss),
      ride_(start.time, start.vehicles.speed[start.ego], start.vehicles.heading[start.ego]),
      start_(start.time),
      time_(start.time),
      first_distance_(distance_to_goal(start)),
      last_distance_(first_distance_),
      first_follower_(id_of_follower(start)),
      outcome_(start.outcome) {}

void Meter::step(World& world, double duration, std::span<const Plan> plans) {
  step_watched(world, duration, plans, [&] {
    if (outcome_ == Outcome::kRunning) take(world);
  });
  ++steps_;
  speed_sum_ += world.vehicles.speed[world.ego];
}

void Meter::witness(World& world, Outcome outcome) {
  world.outcome = outcome;
  if (world.time > time_) take(world);
  outcome_ = outcome;
  ++steps_;
  speed_sum_ += world.vehicles.speed[world.ego];
  if (outcome != Outcome::kCollision) return;

  // The other simulator may have pushed the two apart, or count a near miss.
  int nearest = kNone;
  float least = kInfinity;
  for (int other = 0; other < world.vehicles.slots; ++other) {
    if (other == world.ego || !world.vehicles.present(other)) continue;
    const float gap = distance_between(world.vehicles.box(world.ego), world.vehicles.box(other));
    if (gap < least) least = gap, nearest = other;
  }
  is_at_fault_ |= nearest != kNone && has_to_mind(world, nearest);
}

void Meter::take(const World& world) {
  const Vehicles& vehicles = world.vehicles;
  const int ego = world.ego;
  const double elapsed = world.time - std::exchange(time_, world.time);
  outcome_ = world.outcome;
  ride_.extend(world.time, vehicles.speed[ego], vehicles.heading[ego]);
  if (const float distance = distance_to_goal(world); distance < kInfinity)
    last_distance_ = distance;
  excess_distance_ += elapsed * max(vehicles.speed[ego] - vehicles.speed_limit[ego], 0.0f);
  if (violates(world, rss_)) violating_time_ += elapsed;

  for (int other = 0; other < vehicles.slots; ++other) {
    if (other == ego || !vehicles.present(other)) continue;
    meet(world, other);
    if (world.map->is_network() && world.outlook.watched[other] == ego) {
      note_braking(world, other, world.outlook.watched_gap[other]);
    }
  }
  const Neighbour follower = follower_at(world, vehicles.place(ego));
  if (follower) note_braking(world, follower.slot, follower.gap);
  if (vehicles.side_claim[ego] & kVisible) {
    const Neighbour beside = follower_at(world, vehicles.side_place(ego));
    if (beside) note_braking(world, beside.slot, beside.gap);
  }
}

void Meter::meet(const World& world, int other) {
  const Vehicles& vehicles = world.vehicles;
  const Box own = vehicles.box(world.ego), its = vehicles.box(other);
  const Vector velocity = vehicles.velocity(other) - vehicles.velocity(world.ego);
  const float at_least = norm(its.center - own.center) - own.half_length - own.half_width -
                         its.half_length - its.half_width;
  if (at_least > max(least_minded_gap_, least_time_ * norm(velocity))) return;
  if (!world.on_one_level(world.ego, other)) return;

  const float gap = distance_between(own, its), time = time_to_contact(own, its, velocity);
  least_gap_ = min(least_gap_, gap);
  if (outcome_ == Outcome::kCollision && overlap(own, its)) {
    if (!is_to_blame(world, other)) return;
    is_at_fault_ = true;
  } else if ((gap >= least_minded_gap_ && time >= least_time_) || !has_to_mind(world, other)) {
    return;
  }
  least_minded_gap_ = min(least_minded_gap_, gap);
  least_time_ = min(least_time_, time);
}

// Another vehicle's braking is put down to the ego as far as the ego would make a usual driver
// brake. The one that starts behind the ego may start too close, which is not the ego's doing.
void Meter::note_braking(const World& world, int other, float gap) {
  const Vehicles& vehicles = world.vehicles;
  if (vehicles.control[other] == Control::kReplay && !world.traffic->recording.is_reactive) return;
  const Obstacle ego{gap, vehicles.lane_speed[world.ego]};
  float braking = min(-vehicles.acceleration[other], idm_braking({}, vehicles.speed[other], ego));
  if (vehicles.id[other] == first_follower_)
    braking = min(braking, -vehicles.acceleration[world.ego]);
  forced_braking_ = std::max(forced_braking_, braking);
}

std::vector<std::pair<const char*, double>> Meter::metrics() const {
  const Comfort comfort = ride_.comfort();
  const double duration = time_ - start_;
  const bool has_way = first_distance_ > 0 && first_distance_ < kInfinity;
  const double covered = has_way ? max(1 - last_distance_ / first_distance_, 0.0f) : kUndefined;
  return {{"mean_speed", speed_sum_ / steps_},
          {"at_fault", is_at_fault_},
          {"progress", outcome_ == Outcome::kSuccess ? 1 : covered},
          {"min_ttc", least_time_},
          {"min_gap", defined(least_gap_)},
          {"min_minded_gap", defined(least_minded_gap_)},
          {"rss_violation", violating_time_ / duration},
          {"comfortable", comfort.is_within_bounds},
          {"max_acceleration", comfort.acceleration},
          {"max_braking", comfort.braking},
          {"max_lateral_acceleration", comfort.lateral_acceleration},
          {"max_jerk", comfort.jerk},
          {"speeding", excess_distance_ / duration},
          {"forced_braking", forced_braking_}};
}

}  // namespace lanewise
