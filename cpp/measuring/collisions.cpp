#include "measuring/collisions.hpp"

#include <algorithm>

#include "simulation/judging.hpp"
#include "simulation/step.hpp"

namespace lanewise {

namespace {

constexpr float kRunOut = 2;  // s past the goal in which a crash still counts

bool may_crash_soon(const Sample& sample) {
  const RoadUsers& users = sample.world.users;
  const float drift = users.offset[sample.ego] + sample.lane_velocity().y;  // in a second
  if (std::abs(drift) + users.half_width[sample.ego] > users.lane_half_width[sample.ego]) {
    return true;
  }
  for (int other = 0; other < users.slots; ++other) {
    if (other != sample.ego && users.present(other) &&
        time_to_contact(users.box(sample.ego), users.box(other),
                        users.velocity(other) - sample.velocity()) < kCollisionHorizon) {
      return true;
    }
  }
  return false;
}

// The crash that the ego is to blame for if it goes on in its lane at a constant acceleration.
std::optional<Event> crash_ahead(World world, int ego, float speed, float acceleration) {
  constexpr float kStep = 0.05f;  // s
  RoadUsers& users = world.users;
  const double start = world.time;
  users.speed[ego] = speed;
  users.set_command(ego, {Control::kTracking, acceleration});
  // Where the lanes end, so may the map, and what comes after is not known.
  while (world.time < start + kRunOut && users.speed[ego] > 0 &&
         !world.map->ends_within(users.place(ego), users.nose[ego] + speed * kStep + kRimMargin)) {
    step(world, kStep);
    Event crash{start, "crash_past_goal", kNone, world.time - start};
    if (has_left_road(world, ego)) return crash;
    for (int other = 0; other < users.slots; ++other) {
      if (other == ego || !users.present(other) || !overlap(users.box(ego), users.box(other)) ||
          !world.on_one_level(ego, other)) {
        continue;
      }
      crash.other = users.id[other];
      const Contact contact =
          classify_contact(world, ego, users.motion(ego), users.box(other), users.speed[other]);
      return contact.is_own_fault ? std::optional(crash) : std::nullopt;
    }
  }
  return {};
}

}  // namespace

void CollisionWatch::measure(const Sample& sample, const Passage* swept) {
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  const int ego = sample.ego;
  const bool may_have_passed = swept && users.mission[ego].outcome == Outcome::kCollision;
  for (int other = 0; other < users.slots; ++other) {
    if (other == ego || !users.present(other)) continue;
    const bool may_have_hit = may_have_passed && world.on_one_level(ego, other);
    const auto moment = may_have_hit ? swept->first_contact(ego, other) : std::nullopt;
    if (!moment) {
      measure_encounter(sample, other);
      continue;
    }
    // By the sub-step's end they may be deep in each other, or past.
    Motion<float> own = swept->motion(ego, *moment);
    own.speed += sample.speed - users.speed[ego];
    const Motion<float> its = swept->motion(other, *moment);
    note_collision(sample, other,
                   classify_contact(world, ego, own, swept->box(other, *moment), its.speed),
                   own.speed * direction_of(own.heading) - its.speed * direction_of(its.heading));
  }
}

void CollisionWatch::measure_encounter(const Sample& sample, int other) {
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  const int ego = sample.ego;
  const Box own = users.box(ego), its = users.box(other);
  const Vector velocity = users.velocity(other) - sample.velocity();
  const float at_least = norm(its.center - own.center) - own.half_length - own.half_width -
                         its.half_length - its.half_width;
  if (at_least > max(least_minded_gap_, least_time_ * norm(velocity))) return;
  if (!world.on_one_level(ego, other)) return;
  if (users.mission[ego].outcome == Outcome::kCollision && overlap(own, its)) {
    Motion<float> motion = users.motion(ego);
    motion.speed = sample.speed;
    return note_collision(sample, other,
                          classify_contact(world, ego, motion, its, users.speed[other]), velocity);
  }

  const float gap = distance_between(own, its), time = time_to_contact(own, its, velocity);
  least_gap_ = min(least_gap_, gap);
  if (gap >= least_minded_gap_ && time >= least_time_) return;
  if (!has_to_mind(world, ego, sample.speed, other)) return;
  least_minded_gap_ = min(least_minded_gap_, gap);
  least_time_ = min(least_time_, time);
}

void CollisionWatch::note_collision(const Sample& sample, int other, Contact contact,
                                    Vector closing) {
  least_gap_ = 0;
  if (is_at_fault_) return;
  collision_ = {sample.world.time, contact.kind, sample.world.users.id[other], norm(closing)};
  is_at_fault_ = contact.is_own_fault;
  if (is_at_fault_) least_minded_gap_ = least_time_ = 0;
}

void CollisionWatch::note_hosted_collision(const Sample& sample) {
  const RoadUsers& users = sample.world.users;
  int nearest = kNone;
  float least = kInfinity;
  for (int other = 0; other < users.slots; ++other) {
    if (other == sample.ego || !users.present(other)) continue;
    const float gap = distance_between(users.box(sample.ego), users.box(other));
    if (gap < least) least = gap, nearest = other;
  }
  if (nearest == kNone || is_at_fault_) return;
  is_at_fault_ = has_to_mind(sample.world, sample.ego, sample.speed, nearest);
  if (collision_ && !is_at_fault_) return;
  collision_ = {sample.world.time, is_at_fault_ ? "hit_minded" : "was_hit", users.id[nearest],
                norm(users.velocity(nearest) - sample.velocity())};
}

void CollisionWatch::look_past_goal(const Sample& sample) {
  if (!may_crash_soon(sample)) return;
  const auto braking = crash_ahead(sample.world, sample.ego, sample.speed, -kMaxBraking);
  if (braking && crash_ahead(sample.world, sample.ego, sample.speed, 0)) crash_past_goal_ = braking;
}

void CollisionWatch::report(Readings& readings) const {
  readings.add("at_fault", is_at_fault_);
  readings.add("impact_speed", collision_ ? collision_->value : kUndefined);
  readings.add(collision_);
  readings.add("crash_past_goal", crash_past_goal_.has_value());
  readings.add(crash_past_goal_);
  readings.add("min_ttc", least_time_);
  readings.add("min_gap", least_gap_);
  readings.add("min_minded_gap", least_minded_gap_);
}

}  // namespace lanewise
