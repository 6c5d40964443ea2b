#include "rewards/monitor.hpp"

#include <algorithm>

#include "math/bounded_list.hpp"
#include "measuring/encounters.hpp"
#include "measuring/progress.hpp"
#include "rewards/delays.hpp"

namespace lanewise {

namespace {

// The most of an episode. The score too can take no more than each part's points.
constexpr std::pair<float Faults::*, float> kCeilings[] = {{&Faults::speeding, 8},
                                                           {&Faults::margin, 2},
                                                           {&Faults::courtesy, 2},
                                                           {&Faults::discomfort, 2},
                                                           {&Faults::closeness, 5}};

// 0 up to `onset` and 1 at 1, so that a learner feels a bound before it breaks it. Beyond that it
// grows slowly, so that a lesser breach is still the better one.
float severity(float share_of_bound, float onset) {
  constexpr float kFurtherGrowth = 0.25f;
  return clamp((share_of_bound - onset) / (1 - onset), 0.0f, 1.0f) +
         kFurtherGrowth * clamp(share_of_bound - 1, 0.0f, 1.0f);
}

// Drivers brake alike for any close cut-in, so only the demand tells a slight from a gross one.
float severity_of(CourtesyWatch::Forced forced) {
  constexpr float kOnset = 0.8f, kMostMore = 1;
  const float grossness =
      1 - std::sqrt(kMostForcedBraking / max(forced.demand, kMostForcedBraking));
  return severity(min(forced.braking / kMostForcedBraking, 1.0f), kOnset) *
         (1 + kMostMore * grossness);
}

// From 0 with ample room to 1 in contact: to what is `gap` metres ahead, and to cyclists and
// people as it passes.
float closeness_of(const Sample& sample, float gap) {
  constexpr float kRoomAtRest = 2, kHeadway = 1;  // m, s
  constexpr float kBerth = 1.5f, kPassing = 5;    // m, from so many m/s on
  const RoadUsers& users = sample.world.users;
  float closeness = 1 - gap / (kRoomAtRest + kHeadway * sample.speed);
  const float berth = kBerth * min(sample.speed / kPassing, 1.0f);
  for (int other : sample.nearby) {
    if (users.kind[other] != Kind::kBicycle && users.kind[other] != Kind::kPedestrian) continue;
    const float apart = distance_between(users.box(sample.ego), users.box(other));
    if (apart < berth) closeness = max(closeness, 1 - apart / berth);
  }
  return square(clamp(closeness, 0.0f, 1.0f));
}

// Against the nearest road user, in a step that ends in a collision.
float impact_speed(const Sample& sample) {
  const RoadUsers& users = sample.world.users;
  if (users.mission[sample.ego].outcome != Outcome::kCollision || sample.nearby.empty()) return 0;
  const int nearest = std::ranges::min(sample.nearby, {}, [&](int other) {
    return distance_between(users.box(sample.ego), users.box(other));
  });
  return norm(users.velocity(nearest) - users.velocity(sample.ego));
}

// Without a place to reach, nothing else would make driving better than standing still. So the
// time lost with a clear way ahead adds up as lateness, from 0 to 1.
float dawdling_after(float before, const Sample& sample, float gap) {
  constexpr float kAllLost = 15;                // s
  constexpr float kClear = 12, kClearTime = 3;  // m, and s more
  const RoadUsers& users = sample.world.users;
  const Goal* const goal = users.mission[sample.ego].goal;
  if (goal && goal->names_place()) return 0;
  if (gap < kClear + kClearTime * sample.speed) return before;
  const float fit = min(users.speed_limit[sample.ego], users.curve_speed[sample.ego]);
  return min(before + sample.elapsed * max(1 - sample.speed / fit, 0.0f) / kAllLost, 1.0f);
}

// The metres to the left at which the line lies that a vehicle is steering for.
float aim_of(const RoadUsers& users, int slot) {
  const Command command = users.command(slot);
  const float lanes = 2 * users.lane_half_width[slot] * static_cast<float>(command.lane_shift);
  return lanes + command.offset - users.offset[slot];
}

}  // namespace

float Monitor::Spell::charge(float severity, float elapsed) {
  constexpr float kMemory = 10;  // s
  paid_ *= kMemory / (kMemory + elapsed);
  const float due = max(severity - paid_, 0.0f);
  paid_ += due;
  return due;
}

Monitor::Monitor(const World& start, int slot)
    : slot_(slot),
      time_(start.time),
      distance_(distance_to_goal(start, slot)),
      lateness_(lateness_of(start, slot)),
      strain_(start.users, slot),
      signals_(start, slot),
      lanes_(start, slot),
      margin_(start, slot),
      courtesy_(start, slot) {}

void Monitor::measure(const World& world, bool wants_faults) {
  constexpr int kMostNearby = 128;
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot_];
  const auto elapsed = static_cast<float>(world.time - std::exchange(time_, world.time));
  BoundedList<int, kMostNearby> nearby;
  if (wants_faults)
    for_each_nearby(users, slot_, speed, [&](int other) { nearby.push_back(other); });
  const Sample sample{world, slot_, elapsed, {speed, 0}, speed, nearby};

  signals_.measure(sample);
  lanes_.measure(sample);
  margin_.measure(sample, lanes_.is_changing_lanes(world.time));
  if (wants_faults) courtesy_.measure(sample);
  const float strain = strain_.measure(users, slot_, elapsed);
  const Counts added = count_anew();

  const Outcome outcome = users.mission[slot_].outcome;
  costs_ = {static_cast<float>(outcome == Outcome::kCollision || outcome == Outcome::kOffroad),
            static_cast<float>(added.red_lights + added.offences), strain > 1 ? elapsed : 0,
            added.tailgating};
  if (wants_faults) find_faults(sample, added, strain);
}

// Returns what has been added. A count may fall again once the branch that was taken is known.
Monitor::Counts Monitor::count_anew() {
  const auto grow = [](auto& known, auto now) {
    const auto added = max(now, known) - known;
    known += added;
    return added;
  };
  return {grow(counts_.red_lights, signals_.red_lights()),
          grow(counts_.offences, signals_.missed_stops() + lanes_.solid_lines()),
          grow(counts_.discourtesies, courtesy_.people_cut_off() + lanes_.weaves()),
          grow(counts_.tailgating, margin_.tailgating())};
}

// In m/s^2 since the last step. Noise is not the player's doing.
float Monitor::change_of_acceleration(const Sample& sample) {
  const World& world = sample.world;
  const float acceleration = world.acts_imperfectly(slot_) && sample.speed > 0
                                 ? world.pending[slot_].latest.acceleration
                                 : strain_.acceleration();
  return acceleration - std::exchange(acceleration_, acceleration);
}

// In m/s^2 by which the acceleration changes. Moving sideways and driving off centre add to that,
// and so does turning back in a lane change, which is how weaving begins. Each new line within the
// lane counts too, or a learner would flick between two of them as a way to hold its acceleration.
float Monitor::measure_unrest(const Sample& sample, float change) {
  constexpr float kPerMetre = 2, kPerSecondAside = 1, kPerSpeedTurnedBack = 30;
  constexpr float kPerMetreOfNewLine = 3;
  constexpr float kOtherLane = 2;  // m by which the aim jumps
  const World& world = sample.world;
  const float leftward = sample.lane_velocity().y;
  const float line = world.users.commanded_offset[slot_];
  const float sideways = kPerMetre * std::abs(leftward) + (line != 0 ? kPerSecondAside : 0);
  const float aim = aim_of(world.users, slot_), jump = aim - std::exchange(aim_, aim);
  const bool turns_back = std::abs(jump) > kOtherLane && jump * leftward < 0;
  return std::abs(change) + kPerMetreOfNewLine * std::abs(line - std::exchange(line_, line)) +
         sample.elapsed * sideways + (turns_back ? kPerSpeedTurnedBack * std::abs(leftward) : 0);
}

// The part of a change that undoes a recent one. A learner would otherwise hold its speed by turns
// of throttle and brake, and a weight on all changes that stopped this would make it sluggish.
float Monitor::measure_dithering(float change, float elapsed) {
  constexpr float kMemory = 0.6f;  // s
  const float undone =
      change * recent_change_ < 0 ? min(std::abs(change), std::abs(recent_change_)) : 0;
  recent_change_ = (recent_change_ + change) * kMemory / (kMemory + elapsed);
  return undone;
}

void Monitor::find_faults(const Sample& sample, const Counts& added, float strain) {
  constexpr float kLeastDetour = 30, kWholeDetour = 100;  // m
  constexpr float kAsChanges = 3;                         // that a parked car in the way counts for
  constexpr float kBrisker = 1.1f;                        // than the rule-based drivers, in bends
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  const float elapsed = sample.elapsed;

  const WayAhead way = way_ahead(sample, margin_);
  const float distance = distance_to_goal(world, slot_);
  const float lateness =
      max(lateness_of(world, slot_), dawdling_after(lateness_, sample, way.nearest()));
  const float further = distance - std::exchange(distance_, distance);
  const bool is_detour = further > kLeastDetour && further < kInfinity;

  tailgating_ = added.tailgating > 0 ? tailgating_ + added.tailgating : 0;
  const float of_margin = max(static_cast<float>(margin_.has_close_call(world.time)),
                              severity(tailgating_ / kMostTailgating, 0));
  const float of_courtesy =
      std::max({static_cast<float>(added.discourtesies > 0), severity_of(courtesy_.forced()),
                severity(lanes_.straddling() / kMostStraddling, 0.7f)});
  const float change = change_of_acceleration(sample);
  faults_ = {.pace = time_lost(sample, way),
             .lateness = lateness - std::exchange(lateness_, lateness),
             .wrong_lane = elapsed * (changes_due(world, slot_) +
                                      (heads_for_parked_car(sample, way) ? kAsChanges : 0)),
             .detour = is_detour ? min(further / kWholeDetour, 1.0f) : 0,
             .speeding = elapsed * max(sample.speed - users.speed_limit[slot_], 0.0f),
             .cornering = elapsed * max(sample.speed - kBrisker * users.curve_speed[slot_], 0.0f),
             .impact = impact_speed(sample),
             .red_light = static_cast<float>(added.red_lights),
             .offence = static_cast<float>(added.offences),
             .margin = margin_spell_.charge(of_margin, elapsed),
             .courtesy = courtesy_spell_.charge(of_courtesy, elapsed),
             .discomfort = discomfort_spell_.charge(severity(strain, 0.93f), elapsed),
             .closeness = elapsed * closeness_of(sample, way.nearest()),
             .unrest = measure_unrest(sample, change),
             .dithering = measure_dithering(change, elapsed)};
  for (const auto& [fault, ceiling] : kCeilings) {
    faults_.*fault = min(faults_.*fault, max(ceiling - totals_.*fault, 0.0f));
    totals_.*fault += faults_.*fault;
  }
}

}  // namespace lanewise
