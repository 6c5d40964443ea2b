// What it costs the ego to go before others at a conflict, and so to make them brake.
#include "driving/negotiation.hpp"
#include "planning/search_space.hpp"
#include "planning/spacing.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

// Costs for each vehicle that the ego goes before, and for each
constexpr float kAskingCost = 10;     // (m/s^2)^2 of braking that it notices
constexpr float kDangerCost = 150;    // m/s^2 beyond firm braking
constexpr float kRudenessCost = 330;  // hard braking of one who has the right of way

constexpr float kBoldness = 2.2f;  // m/s^2, in the greatest haste

}  // namespace

// As the ego enters a conflict, and so asks `braking` of the other.
float SearchSpace::cost_of_going_first(const Waypoint& ego, const Meeting& with,
                                       float braking) const {
  constexpr float kUnnoticed = 1.5f, kFirmAtFirst = 3.5f, kFirmerIfLate = 1;  // m/s^2
  constexpr float kLookingUp = 0.1f;                                          // s
  const float patience = with.gives_way ? patience_.to_cross : 0;
  const float firm =
      std::lerp(kFirmBraking, kFirmAtFirst, patience) + kFirmerIfLate * (1 - patience_.to_join);
  const float chance = with.is_certain ? 1 : 0.5f;
  const float cost =
      chance * (kAskingCost * patience * square(clamp(braking - kUnnoticed, 0.0f, firm)) +
                kDangerCost * clamp(braking - firm, 0.0f, firm));
  if (!with.gives_way) return cost;

  // The other falls in behind the ego or stops before its path, whichever is easier.
  const Progress& it = forecast_.progress(ego.step, with.other);
  const Spacing spacing(with, it, travelled(ego));
  const auto rudeness_at = [&](float speed, float gap) {
    const float noticed = gap - kLookingUp * max(it.speed_at_most - speed, 0.0f);
    return rudeness(speed, {noticed, it.speed_at_most},
                    kBoldness * patience_.haste * (1 - patience / 2));
  };
  const float rude =
      min(rudeness_at(ego.speed, spacing.before), rudeness_at(0, spacing.to_entry + kStopShort));
  return cost +
         kRudenessCost * patience_.to_join * chance_of_coming(world_, with) * min(rude, 1.0f);
}

// For one who is already stopping for the ego. It is startled if the ego then pulls across close
// before it while it still rolls, and reacts as soon as the ego looks unable to stop.
float SearchSpace::cost_of_startling(const Waypoint& ego, const Meeting& with,
                                     float last_way) const {
  const float way = travelled(ego), last_speed = ego.speed - ego.acceleration * kPlanningStep;
  const bool commits_now = way + committed_distance(ego.speed) >= with.own_entry &&
                           last_way + committed_distance(last_speed) < with.own_entry;
  if (!commits_now || !with.gives_way || !with.is_certain || with.kind != ConflictKind::kCrossing)
    return 0;
  const float speed = world_.users.speed[with.other];
  const float braking = square(speed) / (2 * max(with.its_entry - kStopShort, kLeeway));
  const auto then = travel(speed, -braking, kPlanningStep * static_cast<float>(ego.step), speed);
  if (then.speed < kFullStop) return 0;
  const Obstacle behind{with.gap_before + way - then.distance, then.speed};
  return kRudenessCost * patience_.to_join *
         min(rudeness(ego.speed, behind, kBoldness * patience_.haste), 1.0f);
}

}  // namespace lanewise
