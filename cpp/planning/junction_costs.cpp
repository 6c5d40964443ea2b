// The ego at conflicts: whom it goes after, and what it asks of those whom it goes before.
#include <algorithm>

#include "planning/search_space.hpp"

namespace lanewise {

namespace {

// Costs for each second, and for each
constexpr float kBlockingCost = 3;   // m/s too slow in a junction
constexpr float kNearMissCost = 60;  // metre that a margin lacks

// Costs for each vehicle that the ego goes before, and for each
constexpr float kAskingCost = 10;     // (m/s^2)^2 of braking that it notices
constexpr float kDangerCost = 150;    // m/s^2 beyond firm braking
constexpr float kRudeJoinCost = 330;  // hard braking of one who has the ego as its new leader

constexpr float kCrossingReward = 9;  // for each metre through a junction, once patience is gone

constexpr float kTurningSpeed = 6;  // m/s
constexpr float kMostAsked = 6.5f;  // m/s^2; one who would need more is not counted on to brake

// Where another vehicle is as the ego has gone `way` metres.
struct Spacing {
  float after, before;  // m to spare if the ego goes after it, or before it
  float to_entry;       // m that it has yet to go, at least

  Spacing(const Meeting& with, const Progress& it, float way)
      : after(with.gap_after + it.distance - way),
        before(with.gap_before + way - it.at_most),
        to_entry(with.its_entry - it.at_most) {}
};

// The braking (m/s^2) with which a vehicle keeps clear of an ego that enters its path, after
// `reaction` seconds. It stops before the conflict, or else slows down to `speed` behind the ego.
float braking_asked(const Progress& it, const Spacing& spacing, float speed, float reaction) {
  const auto to_lose = [&](float excess, float room) {
    return square(excess) / (2 * max(room - reaction * excess, 0.01f));
  };
  const float to_stop = to_lose(it.speed_at_most, spacing.to_entry);
  if (spacing.before <= 0) return to_stop;
  return min(to_stop, to_lose(max(it.speed_at_most - speed, 0.0f), spacing.before));
}

bool is_seen_to_yield(const RoadUsers& users, int slot) {
  constexpr float kCreeping = 2, kBraking = 0.8f;  // m/s, m/s^2
  return users.speed[slot] < kCreeping || users.acceleration[slot] < -kBraking;
}

// The meetings that a vehicle does not get to if it waits at one. They lie on the same branch,
// unless it waits `on_any_branch`.
std::uint64_t held_up_by(std::span<const Meeting> meetings, const Meeting& at, bool on_any_branch) {
  constexpr float kDeepestWait = 1.5f;  // m into a conflict
  std::uint64_t held = 0;
  for (std::size_t k = 0; k < meetings.size(); ++k) {
    const Meeting& each = meetings[k];
    if (each.other == at.other && (on_any_branch || each.its_place.lane == at.its_place.lane) &&
        (each.its_entry > -kDeepestWait || &each == &at))
      held |= std::uint64_t{1} << k;
  }
  return held;
}

}  // namespace

// The cost of the step from `last_s`. Also notes who yields, and lowers what the ego is allowed.
float SearchSpace::meet_at_conflicts(Waypoint& ego, float last_s) const {
  constexpr float kJunctionSpeed = 3, kLeastBlame = 0.2f;  // m/s, and a share
  const float way = travelled(ego), last_way = last_s - origin_.along;
  const auto holds_ego = [&](const ConflictZone& zone) {
    return way > zone.entry && way < zone.exit;
  };
  float cost = 0;
  if (ego.step > 0 && std::ranges::any_of(rules_.zones, holds_ego)) {
    // It stays out of a junction that it cannot leave. Otherwise, getting a part of the way across
    // is worth more the longer it has waited.
    const float patience = patience_.to_cross;
    const bool is_blocked = ego.allowed < kFree;
    const float blame = is_blocked ? max(patience, kLeastBlame) : kLeastBlame * patience;
    cost += kBlockingCost * blame * max(kJunctionSpeed - ego.speed, 0.0f) * kPlanningStep;
    const float reward = kCrossingReward * (1 - patience) * (2 - patience_.to_join);
    if (!is_blocked) ego.cost -= weights_[ego.step] * reward * (way - last_way);
  }
  for (std::size_t k = 0; k < rules_.meetings.size(); ++k) {
    const Meeting& with = rules_.meetings[k];
    if (!(ego.yielding >> k & 1) && forecast_.bit_of(with.other)) cost += meet(ego, with, last_way);
  }
  return cost;
}

float SearchSpace::meet(Waypoint& ego, const Meeting& with, float last_way) const {
  constexpr float kDoubt = 0.01f;                            // s for each step
  constexpr float kSpareTime = 0.15f, kHeadwayShare = 0.7f;  // s, and of the usual headway
  const float way = travelled(ego);
  const Progress& it = forecast_.progress(ego.step, with.other);
  const Spacing spacing(with, it, way);
  const bool is_crossing = with.kind == ConflictKind::kCrossing;
  const bool is_in = it.distance >= with.its_entry &&
                     (it.distance <= with.its_exit || with.kind == ConflictKind::kJoin);
  if (!is_crossing && is_in && spacing.after > with.gap_before + way - it.distance) {
    const Obstacle ahead{max(spacing.after, with.own_entry - way) + kLeeway, it.speed};
    ego.allowed = min(ego.allowed,
                      style_.to_follow(ahead, ego.speed, 1, kHeadwayShare * style_.time_headway));
  }
  if (with.kind == ConflictKind::kFork || way < with.own_entry || last_way > with.own_exit)
    return 0;

  // Metres by which the other is past, and by which it has yet to come.
  const float past = is_crossing ? max(spacing.after, it.distance - with.its_exit) : spacing.after;
  const float to_come = max(spacing.before, spacing.to_entry);
  // The later a moment, the less sure it is.
  const float doubt = kDoubt * static_cast<float>(ego.step);
  const float margin = kLeeway + it.speed * (doubt + (is_crossing ? kSpareTime : 0));
  if (past > margin) return 0;
  float cost = 0;
  if (last_way < with.own_entry && to_come > past) {
    // Where the ego is in the conflict already, the other has been able to see that.
    const bool is_now = ego.step == 0;
    const float braking =
        braking_asked(it, spacing, is_crossing ? 0 : ego.speed, is_now ? 0.1f : 0.4f);
    cost = cost_of_going_first(ego, with, braking);
    const bool shows_it = is_now && is_seen_to_yield(world_.users, with.other);
    // One who comes up slowly and brakes is either stopping or turning off.
    if (braking < kMostAsked || (shows_it && it.speed < kTurningSpeed)) {
      ego.yielding |= held_up_by(rules_.meetings, with, with.is_certain || shows_it);
      if (with.is_certain) ego.followers |= forecast_.bit_of(with.other);
      return cost;
    }
  }
  const float lacking = max(margin - max(past, to_come), 0.0f);
  const float crash = lacking > margin + kLeeway ? collision_cost(ego.speed) : 0;
  return cost + (kNearMissCost * lacking + crash) * min(0.2f + ego.speed, 1.0f) * kPlanningStep;
}

// As the ego enters a conflict, and so asks `braking` of the other.
float SearchSpace::cost_of_going_first(const Waypoint& ego, const Meeting& with,
                                       float braking) const {
  constexpr float kUnnoticed = 1.5f, kFirmAtFirst = 3.5f, kFirmerIfLate = 1;  // m/s^2
  constexpr float kLookingUp = 0.2f;                                          // s
  const float patience = with.gives_way ? patience_.to_cross : 0;
  const float firm =
      std::lerp(kFirmBraking, kFirmAtFirst, patience) + kFirmerIfLate * (1 - patience_.to_join);
  const float chance = with.is_certain ? 1 : 0.5f;
  const float cost =
      chance * (kAskingCost * patience * square(clamp(braking - kUnnoticed, 0.0f, firm)) +
                kDangerCost * clamp(braking - firm, 0.0f, firm));
  if (!with.gives_way || with.kind != ConflictKind::kJoin) return cost;

  const Progress& it = forecast_.progress(ego.step, with.other);
  const float gap = Spacing(with, it, travelled(ego)).before;
  const Obstacle behind{gap - kLookingUp * max(it.speed_at_most - ego.speed, 0.0f),
                        it.speed_at_most};
  return cost + kRudeJoinCost * patience_.to_join * min(2 * rudeness(ego.speed, behind), 1.0f);
}

// Metres to the first waiting place at which the ego can still stop in comfort.
float SearchSpace::way_to_give_way(const Waypoint& ego) const {
  constexpr float kOverrun = 0.6f;  // m
  for (float place : rules_.waiting_places) {
    const float way = place - travelled(ego);
    if (square(ego.speed) < 2 * kFirmestInComfort * (way + kOverrun)) return way;
  }
  return kInfinity;
}

}  // namespace lanewise
