#include "measuring/meter.hpp"

#include "driving/idm.hpp"
#include "measuring/encounters.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

float distance_to_goal(const World& world, int ego) {
  return world.goal_of(ego) ? world.goal_of(ego)->distance(world.users.place(ego)) : kInfinity;
}

Neighbour follower_at(const World& world, int ego, Place place) {
  return Corridor(world, ego, place, kBody).follower();
}

std::int64_t id_of_follower(const World& world, int ego) {
  const Neighbour follower = follower_at(world, ego, world.users.place(ego));
  return follower ? world.users.id[follower.slot] : kNone;
}

double defined(float value) { return value < kInfinity ? value : kUndefined; }

}  // namespace

Meter::Meter(const World& start, int ego, const Rss& rss)
    : ego_(ego),
      rss_(rss),
      history_(start.time, start.users.speed[ego], start.users.heading[ego]),
      start_(start.time),
      time_(start.time),
      first_distance_(distance_to_goal(start, ego)),
      last_distance_(first_distance_),
      first_follower_(id_of_follower(start, ego)),
      outcome_(start.users.mission[ego].outcome) {}

void Meter::step(World& world, double duration, std::span<const Plan> plans) {
  step_watched(world, duration, plans, [&](const Passage* swept) {
    if (outcome_ == Outcome::kRunning) measure_substep(world, swept);
  });
  ++steps_;
  speed_sum_ += world.users.speed[ego_];
}

void Meter::measure_hosted(World& world, Outcome outcome) {
  world.users.mission[ego_].outcome = outcome;
  if (world.time > time_) measure_substep(world, nullptr);
  outcome_ = outcome;
  ++steps_;
  speed_sum_ += world.users.speed[ego_];
  if (outcome != Outcome::kCollision) return;

  // The other simulator may have pushed the two apart, or count a near miss.
  int nearest = kNone;
  float least = kInfinity;
  for (int other = 0; other < world.users.slots; ++other) {
    if (other == ego_ || !world.users.present(other)) continue;
    const float gap = distance_between(world.users.box(ego_), world.users.box(other));
    if (gap < least) least = gap, nearest = other;
  }
  is_at_fault_ |= nearest != kNone && has_to_mind(world, ego_, nearest);
}

void Meter::measure_substep(const World& world, const Passage* swept) {
  const RoadUsers& users = world.users;
  const double elapsed = world.time - std::exchange(time_, world.time);
  outcome_ = world.users.mission[ego_].outcome;
  history_.extend(world.time, users.speed[ego_], users.heading[ego_]);
  if (const float distance = distance_to_goal(world, ego_); distance < kInfinity)
    last_distance_ = distance;
  excess_distance_ += elapsed * max(users.speed[ego_] - users.speed_limit[ego_], 0.0f);
  if (violates(world, ego_, rss_)) violating_time_ += elapsed;

  for (int other = 0; other < users.slots; ++other) {
    if (other == ego_ || !users.present(other)) continue;
    const bool may_have_hit =
        swept && outcome_ == Outcome::kCollision && world.on_one_level(ego_, other);
    if (const auto moment = may_have_hit ? swept->first_contact(ego_, other) : std::nullopt) {
      // By the sub-step's end they may be deep in each other, or past.
      note_collision(is_to_blame(world, ego_, swept->motion(ego_, *moment),
                                 swept->box(other, *moment), swept->motion(other, *moment).speed));
    } else {
      measure_encounter(world, other);
    }
    if (world.is_network() && world.junctions.followed[other] == ego_) {
      note_braking(world, other, world.junctions.followed_gap[other]);
    }
  }
  const Neighbour follower = follower_at(world, ego_, users.place(ego_));
  if (follower) note_braking(world, follower.slot, follower.gap);
  if (users.side_claim[ego_] & kVisible) {
    const Neighbour beside = follower_at(world, ego_, users.side_place(ego_));
    if (beside) note_braking(world, beside.slot, beside.gap);
  }
}

void Meter::measure_encounter(const World& world, int other) {
  const RoadUsers& users = world.users;
  const Box own = users.box(ego_), its = users.box(other);
  const Vector velocity = users.velocity(other) - users.velocity(ego_);
  const float at_least = norm(its.center - own.center) - own.half_length - own.half_width -
                         its.half_length - its.half_width;
  if (at_least > max(least_minded_gap_, least_time_ * norm(velocity))) return;
  if (!world.on_one_level(ego_, other)) return;
  if (outcome_ == Outcome::kCollision && overlap(own, its)) {
    return note_collision(is_to_blame(world, ego_, users.motion(ego_), its, users.speed[other]));
  }

  const float gap = distance_between(own, its), time = time_to_contact(own, its, velocity);
  least_gap_ = min(least_gap_, gap);
  if ((gap >= least_minded_gap_ && time >= least_time_) || !has_to_mind(world, ego_, other)) return;
  least_minded_gap_ = min(least_minded_gap_, gap);
  least_time_ = min(least_time_, time);
}

void Meter::note_collision(bool is_at_fault) {
  least_gap_ = 0;
  if (!is_at_fault) return;
  is_at_fault_ = true;
  least_minded_gap_ = least_time_ = 0;
}

// Another vehicle's braking is put down to the ego as far as the ego would make a usual driver
// brake. The one that starts behind the ego may start too close, which is not the ego's doing.
void Meter::note_braking(const World& world, int other, float gap) {
  const RoadUsers& users = world.users;
  if (users.control[other] == Control::kReplay && !world.scene->has_reactive_recording()) return;
  const Obstacle ego{gap, users.lane_speed[ego_]};
  float braking = min(-users.acceleration[other], idm_braking({}, users.speed[other], ego));
  if (users.id[other] == first_follower_) braking = min(braking, -users.acceleration[ego_]);
  forced_braking_ = std::max(forced_braking_, braking);
}

std::vector<std::pair<const char*, double>> Meter::metrics() const {
  const Comfort comfort = history_.comfort();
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
