#include "rewards/reward.hpp"

#include <array>
#include <stdexcept>

#include "driving/idm.hpp"
#include "motion/lane_tracker.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kLaneWidth = 3.5f;    // m; the unit of distance from the goal's lane
constexpr float kSpeedingFactor = 5;  // how much more too much speed costs than more speed earns

bool has_missed_goal(const World& world, int slot) {
  const Goal* const goal = world.goal_of(slot);
  return goal && goal->is_missed(world.users.place(slot));
}

// 1 on the centre line of a lane that leads to the goal, 1/2 a lane away, and so on.
float nearness_to_goal_lane(const World& world, int slot) {
  if (has_missed_goal(world, slot)) return 0;
  const Place place = world.users.place(slot);
  const Goal* const goal = world.goal_of(slot);
  const int changes = goal ? goal->lane_changes(place.lane) : 0;
  const AdjacentPlace target = world.map->shifted(place, changes);
  const float offset = target.place ? target.offset : kLaneWidth * static_cast<float>(changes);
  return 1 / (1 + std::abs(offset - world.users.offset[slot]) / kLaneWidth);
}

// Zero once an episode has terminated, or the shaping would favour some endings.
float potential_of(Outcome outcome, float nearness) {
  return outcome == Outcome::kRunning || outcome == Outcome::kTimeout ? nearness : 0;
}

// From 0 with room to spare to 1 bumper to bumper, in the lanes that a car is in or heading for.
float closeness_of(const World& world, int slot) {
  constexpr float kRoomAtRest = 1, kRoomTime = 0.1f;  // m, s
  const RoadUsers& users = world.users;
  constexpr float kRange = 40;  // m between axles; enough for the longest lorry
  const auto nearest = [](const Corridor& corridor) {
    return min(corridor.leader(0, kRange).gap, corridor.follower(kRange).gap);
  };
  float gap = nearest({world, slot, kBody});
  if (users.side_claim[slot]) gap = min(gap, nearest({world, slot, users.side_place(slot), kBody}));
  return square(clamp(1 - gap / (kRoomAtRest + kRoomTime * users.speed[slot]), 0.0f, 1.0f));
}

// One step of a player, as the terms see it.
struct Transition {
  const RewardBaseline& before;
  const World& world;  // after the step
  int slot;
  Outcome outcome;
  float duration;  // s
  float nearness;  // to the goal's lane
  float discount;
  const Faults& faults;
};

// Progress along the lane, while it still leads to the goal, so that circling earns nothing. Its
// sum is bounded by the way to the goal, so nothing is gained by putting off the arrival either.
float speed_term(const Transition& step) {
  const RoadUsers& users = step.world.users;
  const float speed = users.speed[step.slot], limit = users.speed_limit[step.slot];
  const float progress = has_missed_goal(step.world, step.slot)
                             ? 0
                             : min(speed * users.cos_error[step.slot] / limit, 1.0f);
  const float excess = max(speed / limit - 1, 0.0f);
  return step.duration * (progress - kSpeedingFactor * excess);
}

float comfort_term(const Transition& step) {
  const RoadUsers& users = step.world.users;
  const float speed = users.speed[step.slot];
  const float turn = wrap_angle(users.heading[step.slot] - step.before.heading);
  const float longitudinal = (speed - step.before.speed) / step.duration;
  const float lateral = speed * turn / step.duration;
  const float strain =
      square(longitudinal / kFirmBraking) + square(lateral / kMaxLateralAcceleration);
  return -step.duration * min(strain, 4.0f);
}

float shaping_term(const Transition& step) {
  return step.discount * potential_of(step.outcome, step.nearness) - step.before.potential;
}

struct Term {
  const char* name;
  double default_weight;
  float (*value)(const Transition& step);  // carries its own sign
  bool needs_faults = false;
};

template <float Faults::* fault>
constexpr Term term_of(const char* name) {
  return {name, 0, [](const Transition& step) { return 0 - step.faults.*fault; }, true};
}

template <Outcome outcome, int sign>
float on_outcome(const Transition& step) {
  return sign * static_cast<float>(step.outcome == outcome);
}

// All built-in terms. With these weights, waiting for ever costs as much as a crash, or a learner
// would settle for it. A new term has the weight 0, so that no released scenario changes.
constexpr std::array kTerms{
    Term{"goal", 1, on_outcome<Outcome::kSuccess, 1>},
    Term{"collision", 2, on_outcome<Outcome::kCollision, -1>},
    Term{"offroad", 2, on_outcome<Outcome::kOffroad, -1>},
    Term{"speed", 0.1, speed_term},
    Term{"time", 0.1, [](const Transition& step) { return -step.duration; }},
    Term{"comfort", 0.01, comfort_term},
    Term{"proximity", 0.05,
         [](const Transition& step) {
           return -step.duration * closeness_of(step.world, step.slot);
         }},
    Term{"lane", 0, [](const Transition& step) { return -step.duration * (1 - step.nearness); }},
    Term{"shaping", 0.2, shaping_term},
    term_of<&Faults::pace>("pace"),
    term_of<&Faults::lateness>("lateness"),
    term_of<&Faults::wrong_lane>("wrong_lane"),
    term_of<&Faults::detour>("detour"),
    term_of<&Faults::speeding>("speeding"),
    term_of<&Faults::cornering>("cornering"),
    term_of<&Faults::impact>("impact"),
    term_of<&Faults::red_light>("red_light"),
    term_of<&Faults::offence>("offence"),
    term_of<&Faults::margin>("margin"),
    term_of<&Faults::courtesy>("courtesy"),
    term_of<&Faults::discomfort>("discomfort"),
    term_of<&Faults::closeness>("closeness"),
    term_of<&Faults::unrest>("unrest"),
    term_of<&Faults::dithering>("dithering"),
};

}  // namespace

std::vector<std::pair<std::string, double>> reward_terms() {
  std::vector<std::pair<std::string, double>> terms;
  for (const Term& term : kTerms) terms.emplace_back(term.name, term.default_weight);
  return terms;
}

int reward_term_count() { return static_cast<int>(kTerms.size()); }

RewardBaseline::RewardBaseline(const World& world, int slot)
    : time(world.time),
      heading(world.users.heading[slot]),
      speed(world.users.speed[slot]),
      potential(
          potential_of(world.users.mission[slot].outcome, nearness_to_goal_lane(world, slot))) {}

Reward::Reward(std::vector<double> weights, float discount)
    : weights_(std::move(weights)), discount_(discount) {
  if (weights_.size() != kTerms.size()) throw std::invalid_argument("one weight for each term");
  for (std::size_t k = 0; k < kTerms.size(); ++k) {
    needs_faults_ |= kTerms[k].needs_faults && weights_[k] != 0;
  }
}

void Reward::write_terms(const RewardBaseline& before, const World& after, int slot,
                         const Faults& faults, double* terms, std::ptrdiff_t stride) const {
  const Transition step{before,
                        after,
                        slot,
                        after.users.mission[slot].outcome,
                        static_cast<float>(after.time - before.time),
                        nearness_to_goal_lane(after, slot),
                        discount_,
                        faults};
#pragma GCC unroll 32  // so that the terms are inlined
  for (std::size_t k = 0; k < kTerms.size(); ++k) {
    terms[k * stride] = kTerms[k].value(step) * weights_[k];
  }
}

}  // namespace lanewise
