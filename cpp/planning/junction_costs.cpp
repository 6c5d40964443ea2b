// The ego at conflicts: whom it goes after, who stops for it, and where it can wait.
#include <algorithm>

#include "planning/search_space.hpp"
#include "planning/spacing.hpp"

namespace lanewise {

namespace {

// Costs for each second, and for each
constexpr float kBlockingCost = 3;    // m/s too slow in a junction
constexpr float kNearMissCost = 60;   // metre that a margin lacks
constexpr float kCloseCallCost = 40;  // vehicle that it would hit a second later
constexpr float kSlippingCost = 100;  // vehicle that it might slip in front of

constexpr float kCrossingReward = 9;  // for each metre through a junction, once patience is gone

constexpr float kTurningSpeed = 6;  // m/s
constexpr float kMostAsked = 6.5f;  // m/s^2; one who would need more is not counted on to brake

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
  constexpr float kCreeping = 2;                        // m/s
  constexpr float kSettingOff = 0.2f, kBraking = 0.8f;  // m/s^2
  return users.acceleration[slot] < (users.speed[slot] < kCreeping ? kSettingOff : -kBraking);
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
    if (!forecast_.bit_of(with.other)) continue;
    if (ego.yielding >> k & 1) {
      cost += cost_of_startling(ego, with, last_way);
    } else {
      const float edge = rules_.edges[k];
      cost += chance_of_coming(world_, with) *
              (cost_of_heading_for(ego, with, edge) + cost_of_waiting_on_entry(ego, with));
      cost += meet(ego, with, edge, last_way);
    }
  }
  return cost;
}

float SearchSpace::meet(Waypoint& ego, const Meeting& with, float edge, float last_way) const {
  constexpr float kDoubt = 0.01f;                            // s for each step
  constexpr float kSpareTime = 0.15f, kHeadwayShare = 0.7f;  // s, and of the usual headway
  constexpr float kFarOff = 30, kEasingOff = 0.6f;           // m, m/s^2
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
  if (with.kind == ConflictKind::kFork || way < min(edge, with.own_entry) ||
      last_way > with.own_exit)
    return 0;

  // Metres by which the other is past, and by which it has yet to come.
  const float past = is_crossing ? max(spacing.after, it.distance - with.its_exit) : spacing.after;
  const float to_come = max(spacing.before, spacing.to_entry);
  // The later a moment, the less sure it is.
  const float doubt = kDoubt * static_cast<float>(ego.step);
  const float margin = kLeeway + it.speed * (doubt + (is_crossing ? kSpareTime : 0));
  if (past > margin) return 0;
  float cost = 0;
  if (last_way < with.own_entry && way >= with.own_entry && to_come > past) {
    // Where the ego is in the conflict already, the other has been able to see that.
    const bool is_now = ego.step == 0;
    const float braking =
        braking_asked(it, spacing, is_crossing ? 0 : ego.speed, is_now ? 0.1f : 0.4f);
    cost = cost_of_going_first(ego, with, braking);
    // One who is far off waits nowhere yet. In a ring, it may be the very one that is passing now.
    if (spacing.to_entry > kFarOff && braking < kEasingOff) return cost;
    const bool shows_it = is_now && is_seen_to_yield(world_.users, with.other);
    // One who comes up slowly and brakes is either stopping or turning off.
    if (braking < kMostAsked || (shows_it && it.speed < kTurningSpeed)) {
      ego.yielding |= held_up_by(rules_.meetings, with, with.is_certain || shows_it);
      if (with.is_certain) ego.followers |= forecast_.bit_of(with.other);
      return cost;
    }
  }
  if (way < edge) return cost;
  const float lacking = max(margin - max(past, to_come), 0.0f);
  const float crash = lacking > margin + kLeeway ? collision_cost(ego.speed) : 0;
  return cost + (kNearMissCost * lacking + crash) * min(0.2f + ego.speed, 1.0f) * kPlanningStep;
}

// While it gives way, the ego keeps a second to spare in case neither of the two changes its speed.
float SearchSpace::cost_of_heading_for(const Waypoint& ego, const Meeting& with, float edge) const {
  constexpr float kForesight = 1;  // s
  const float way = travelled(ego) + kForesight * ego.speed;
  if (!with.gives_way || with.kind == ConflictKind::kFork || way < edge || way > with.own_exit)
    return 0;
  Progress it = forecast_.progress(ego.step, with.other);
  it.distance += kForesight * it.speed;
  it.at_most = it.distance;
  const Spacing spacing(with, it, way);
  const float clear =
      std::max({spacing.after, it.distance - with.its_exit, spacing.before, spacing.to_entry});
  return kCloseCallCost * clamp(-clear, 0.0f, 1.0f) * min(ego.speed, 1.0f) * kPlanningStep;
}

// No car stops to the centimetre, and slipping into a conflict would make the next driver brake.
float SearchSpace::cost_of_waiting_on_entry(const Waypoint& ego, const Meeting& with) const {
  constexpr float kPlay = 0.08f;  // m
  const float way = travelled(ego), left = with.own_entry - way;
  if (!with.gives_way || with.kind == ConflictKind::kFork || left <= 0 || left > kPlay) return 0;
  const Progress& it = forecast_.progress(ego.step, with.other);
  const float room = Spacing(with, it, way).to_entry;
  const bool is_too_near = room > 0 && square(it.speed) > 2 * kFirmestInComfort * room;
  return is_too_near ? kSlippingCost * kPlanningStep : 0;
}

// Whether the ego is slow, and at the edge of a conflict at which it has to give way.
bool SearchSpace::may_edge_in(const Waypoint& ego) const {
  constexpr float kNear = 1.5f;  // m
  if (ego.speed > kInching) return false;
  return std::ranges::any_of(rules_.meetings, [&](const Meeting& with) {
    const float way = with.own_entry - travelled(ego);
    return with.gives_way && way > -kLeeway && way < kNear;
  });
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
