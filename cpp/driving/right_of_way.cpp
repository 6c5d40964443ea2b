#include "driving/right_of_way.hpp"

#include "driving/negotiation.hpp"

namespace lanewise {

Constraint Negotiation::run(const Corridor& corridor, Neighbour leader) {
  heed({leader.slot, leader.gap}, leader.slot);
  ask_for_junctions(corridor, leader);
  const float granted = junctions_.granted[slot_];
  for_each_encounter(-kInfinity, max(granted, reach_), [&](const Encounter& with) {
    if (with.kind == ConflictKind::kFork || with.own_entry <= max(granted, 0.0f))
      follow_in_turn(with);
  });
  junctions_.waits_for[slot_] = cause_;
  return constraint_;
}

// The first junction that begins further ahead than `distance`, and within `reach`.
Negotiation::Junction Negotiation::junction_beyond(float distance, float reach) const {
  Junction found;
  for_each_conflict(distance, [&](const Conflict& conflict, float s, float entry) {
    if (found.entry == kInfinity && entry >= reach) return false;
    if (conflict.kind == ConflictKind::kFork || entry <= distance) return true;
    if (found.entry < kInfinity && entry > found.exit + kWaitingPlace) return false;
    found.entry = min(found.entry, entry);
    found.exit = max(found.exit, conflict.to - s);
    found.only_joins_first &= conflict.kind == ConflictKind::kJoin && conflict.goes_first;
    return true;
  });
  return found;
}

void Negotiation::ask_for_junctions(const Corridor& corridor, Neighbour leader) {
  constexpr float kHardBraking = 6.5f;  // m/s^2
  float& granted = junctions_.granted[slot_];
  float& waited = junctions_.waited[slot_];
  if (speed_ < kStandstill) reconsider_grant(leader);
  give_back_closed_way();
  junctions_.held_at[slot_] = kInfinity;
  junctions_.is_ready[slot_] = junctions_.lacks_room[slot_] = false;
  const float reach = min(reach_, users_.near_ending(slot_) && users_.lane_shift[slot_] == 0
                                      ? world_.map->room(users_.place(slot_))
                                      : kInfinity);
  for (Junction next; (next = junction_beyond(granted, reach)).entry < reach;) {
    const bool cannot_stop = square(speed_) > 2 * kHardBraking * next.entry;
    if (speed_ >= kStandstill) waited = max(waited, 0.0f);
    const bool is_open = !is_closed(next);
    // A careful driver has made sure that its lane change is over in time.
    const bool has_its_lane = users_.lane_shift[slot_] == 0 || users_.is_careful[slot_] ||
                              (speed_ < kStandstill && !world_.has_classic_rules);
    const bool is_first =
        is_open && waited >= 0 && has_its_lane && !is_held_behind(leader, next.entry);
    const bool is_ready =
        is_first && !seeks_way_out(next) && (has_room_beyond(corridor, next) || may_push_in(next));
    if (!cannot_stop && !(is_ready && has_gap_in(next))) {
      junctions_.held_at[slot_] = next.entry;
      junctions_.is_ready[slot_] = is_ready;
      junctions_.lacks_room[slot_] = is_first && !is_ready;
      if (blocker_ == kNone) blocker_ = leader.slot;
      if (is_first) consider_detour(next);
      const bool is_at_front = min(next.entry, junctions_.line_at[slot_]) < kQueuePlace;
      const bool has_missed_green =
          waited > kPatience / 2 && junctions_.is_closed_by_line[slot_] && !is_open;
      if (speed_ < kStandstill && ((is_at_front && is_open) || waited < 0 || has_missed_green))
        waited += kRightOfWayPeriod;
      wait_at_line(next);
      return heed({kNone, next.entry - kStopShort + driver_.minimum_gap}, blocker_);
    }
    granted = next.exit + users_.longer_tail(slot_);
    waited = 0;
    if (granted > junctions_.closed_at[slot_]) return give_back_closed_way();
  }
}

// A driver who stands before its junction hands the grant back: at once if the car in front has
// none, as after cutting in, and otherwise after a while, to let the others sort things out.
void Negotiation::reconsider_grant(Neighbour leader) {
  constexpr float kIdleTime = 4;  // s
  const float entry = junction_beyond(-kInfinity).entry;
  if (entry <= 0 || junctions_.granted[slot_] < entry) return;
  float& waited = junctions_.waited[slot_];
  waited = speed_ < 0.1f ? waited + kRightOfWayPeriod : 0;
  if (waited > kIdleTime || is_held_behind(leader, entry)) junctions_.granted[slot_] = -kInfinity;
  if (waited > kIdleTime) waited = -kIdleTime;
}

bool Negotiation::is_held_behind(Neighbour leader, float entry) const {
  bool is_held = leader && distance_to(leader) + max(junctions_.granted[leader.slot], 0.0f) < entry;
  // One who waits on the other branch of a fork is in the way as well.
  for_each_encounter(-kInfinity, entry, [&](const Encounter& with) {
    is_held |= with.kind == ConflictKind::kFork && with.its_entry <= 0 &&
               with.gap_after > with.gap_before && users_.control[with.other] == Control::kDriver &&
               junctions_.held_at[with.other] < kQueuePlace;
  });
  return is_held;
}

// Whether the other vehicle is in the conflict or sure to enter. Where that can only be guessed,
// the less courteous of the background drivers insist on their right of way.
bool Negotiation::is_coming(const Encounter& with) const {
  const bool insists = users_.control[with.other] != Control::kDriver && has_priority(with) &&
                       users_.is_background(slot_) && !users_.yields[slot_];
  return with.its_entry <= (insists ? 0 : max(junctions_.granted[with.other], 0.0f));
}

// Whether one of the two can follow the other through the conflict at ease.
bool Negotiation::is_separated(const Encounter& with) const {
  constexpr float kLeastSeparation = 2;  // m; more than following takes, so a ring has some slack
  constexpr float kReactionTime = 2 * kRightOfWayPeriod;
  const float its_speed = users_.speed[with.other];
  const auto can_follow = [&](float speed, Obstacle ahead) {
    return ahead.gap > kLeastSeparation && speed <= safe_speed(ahead, kReactionTime) &&
           idm_braking(driver_, speed, ahead) < users_.safe_braking[slot_];
  };
  return can_follow(speed_, {with.gap_after, its_speed}) ||
         can_follow(its_speed, {with.gap_before, speed_});
}

bool Negotiation::has_gap_in(const Junction& junction) {
  const float waited = junctions_.waited[slot_];
  const auto is_in_the_way = [&](const Encounter& with) {
    const int other = with.other;
    if (is_coming(with)) return !is_separated(with) && !may_go_ahead(with);
    // One who waits for room is owed the next place in the lane that both are bound for.
    const bool wants_place = junctions_.lacks_room[other] && with.kind == ConflictKind::kJoin;
    // A driver who has had to stop in the other's way cannot let it go first.
    const bool is_in_its_way = !world_.has_classic_rules && junctions_.waits_for[other] == slot_ &&
                               speed_ < kStandstill && junctions_.granted[slot_] > -kQueuePlace;
    if ((junctions_.is_ready[other] || wants_place) && !is_in_its_way &&
        junctions_.waited[other] > max(waited, patience_with(with)) &&
        with.its_entry < junctions_.held_at[other] + kSightRange / 4) {
      // After a while, it is evidently stuck for another reason.
      return waited <= 3 * kPatience || is_starved(other);
    }
    const bool is_outranked =
        precedence_of(slot_, with.own_entry) < precedence_of(other, with.its_entry);
    return !has_priority(with) && users_.speed[other] > kStandstill && !is_barred(with) &&
           (waited <= (is_outranked ? 2.5f : 1) * kPatience ||
            users_.control[other] != Control::kDriver) &&
           users_.lane[other] != users_.lane[slot_] && !is_separated(with);
  };
  bool has_gap = true;
  for_each_encounter(junction.entry, junction.exit, [&](const Encounter& with) {
    if (with.kind == ConflictKind::kFork || !is_in_the_way(with)) return;
    if (has_gap || is_coming(with)) blocker_ = with.other;
    has_gap = false;
  });
  return has_gap;
}

void Negotiation::follow_in_turn(const Encounter& with) {
  const bool is_fork = with.kind == ConflictKind::kFork;
  const bool is_in = with.own_entry <= 0, it_is_in = with.its_entry <= 0;
  if (is_fork ? !it_is_in : !is_coming(with)) return;
  const bool goes_after =
      is_in != it_is_in && !is_fork ? it_is_in : with.gap_after > with.gap_before;
  if (!goes_after || may_go_ahead(with)) return;
  // The conflict's bounds hold a margin, so the usual gap at a standstill is not needed on top.
  const float spare = driver_.minimum_gap - kStopShort;
  const Constraint behind_it{with.other, with.gap_after + spare},
      at_line{kNone, with.own_entry + spare};
  const bool may_wait =
      it_is_in && !is_fork && allowed_acceleration(at_line) > allowed_acceleration(behind_it);
  heed(may_wait ? at_line : behind_it, with.other);
}

// The acceleration that a concern allows, but for a constant.
float Negotiation::allowed_acceleration(Constraint constraint) const {
  const float speed = constraint.slot == kNone ? 0 : users_.lane_speed[constraint.slot];
  return -idm_braking(driver_, speed_, {constraint.gap, speed});
}

void Negotiation::heed(Constraint constraint, int cause) {
  if (const float allowed = allowed_acceleration(constraint); allowed < lowest_allowed_) {
    lowest_allowed_ = allowed;
    constraint_ = constraint;
    cause_ = cause;
  }
}

Constraint negotiate(World& world, int slot, const Corridor& corridor, Neighbour leader) {
  return Negotiation(world, slot).run(corridor, leader);
}

void note_waiting(World& world, int slot) {
  Negotiation(world, slot).note_waiting(Corridor(world, slot, kBody));
}

}  // namespace lanewise
