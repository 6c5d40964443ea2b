// Keeping junctions clear when queues reach back to them, and getting out of a gridlock.
#include <algorithm>

#include "driving/letting_in.hpp"
#include "driving/negotiation.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

// For a vehicle that takes no part in the grants. Once it sets off after being let in, it counts
// as having one.
void Negotiation::note_waiting(const Corridor& corridor) {
  constexpr float kSettingOff = 0.3f;  // m/s
  const Junction next = junction_beyond(0, 2 * kQueuePlace);
  const float waited = users_.wait[slot_].until(world_.time);
  const bool is_ready = next.entry < kInfinity && is_owed_way(world_, slot_, waited) &&
                        !is_held_behind(corridor.leader(), next.entry) &&
                        has_room_beyond(corridor, next);
  junctions_.is_ready[slot_] = is_ready;
  junctions_.held_at[slot_] = is_ready ? next.entry : kInfinity;
  junctions_.waited[slot_] = is_ready ? waited : 0;
  if (is_ready && speed_ > kSettingOff) {
    // Whoever has been let through already would have to brake hard, however far away.
    bool is_free = true;
    for_each_encounter(next.entry, next.exit, [&](const Encounter& with) {
      is_free &= with.kind == ConflictKind::kFork || !is_coming(with) || is_separated(with) ||
                 users_.speed[with.other] < kFullStop;
    });
    if (is_free) junctions_.let_in_until[slot_] = next.exit;
  }
  if (speed_ <= kSettingOff) junctions_.let_in_until[slot_] = -kInfinity;
}

// Whether to enter a junction without room beyond it.
bool Negotiation::may_push_in(const Junction& junction) const {
  constexpr float kLongestRestraint = 60;  // s
  constexpr float kLongQueue = 30;         // m
  // A main road flows on past its ramps, until it stands.
  if (junction.only_joins_first &&
      (world_.has_classic_rules || users_.speed[blocker_] > kStandstill))
    return true;
  // Where full queues wait for one another in a ring and no detour helps, this gets them all
  // moving. Behind a queue that is long or moves, it does no lasting harm, and ends the wait of a
  // driver whom others keep beating to each place.
  const float waited = junctions_.waited[slot_];
  const bool queue_moves = users_.wait[blocker_].until(world_.time) < kPatience;
  return (waited > kLongestRestraint / 2 && waits_for_itself()) ||
         (waited > kLongestRestraint && way_granted(blocker_) > kLongQueue) ||
         (waited > 1.5f * kLongestRestraint && queue_moves);
}

// Whether another vehicle stands on account of this one, if only through others who do.
bool Negotiation::holds_up(int other) const {
  const auto stands = [&](int slot) {
    return slot != kNone && users_.wait[slot].until(world_.time) > kPatience / 2;
  };
  for (int count = 0; count < users_.slots && other != slot_ && stands(other); ++count)
    other = junctions_.waits_for[other];
  return other == slot_;
}

// Whether another driver has waited very long, and only because the traffic never lets up.
bool Negotiation::is_starved(int other) const {
  constexpr float kVeryLong = 8 * kPatience;
  const int cause = junctions_.waits_for[other];
  return !world_.has_classic_rules && junctions_.is_ready[other] &&
         junctions_.waited[other] > kVeryLong && cause != kNone &&
         users_.wait[cause].until(world_.time) < 2 * kPatience;
}

// Whether a car without a destination would circle a block that has no place to wait. A grant for
// that would run out amid the conflicts, so it first spends a while trying the other branches.
bool Negotiation::seeks_way_out(const Junction& junction) const {
  const auto way = junctions_.approaches_of(slot_);
  return users_.mission[slot_].is_through_traffic && way.size() == kMostApproaches &&
         junction.exit > -way.back().s &&
         std::ranges::count(way, way.back().lane, &Approach::lane) > 1 &&
         junctions_.waited[slot_] < 3 * kPatience;
}

// A driver who has long been refused its way tries the other branches of the next fork in turn.
void Negotiation::consider_detour(const Junction& junction) {
  constexpr float kDetourTime = 30, kTrialTime = 4;  // s
  const float waited = junctions_.waited[slot_];
  const float delay = seeks_way_out(junction) ? kTrialTime
                      : waits_for_itself()    ? kPatience
                                              : kDetourTime;
  if (world_.has_classic_rules || std::fmod(waited, kTrialTime) >= kRightOfWayPeriod ||
      waited < delay)
    return;
  Place at = users_.place(slot_);
  for (int hops = 0; at && hops < kMostLanesSearched && -at.s < junction.exit &&
                     world_.map->lane(at.lane).ways_on.size() < 2;
       ++hops)
    at = {world_.successor(slot_, at.lane), at.s - world_.map->lane(at.lane).length};
  if (!at || -at.s >= junction.exit) return;
  const std::vector<int>& ways = world_.ways_on(slot_, world_.map->lane(at.lane));
  if (ways.empty()) return;
  const auto now = std::ranges::find(ways, world_.successor(slot_, at.lane)) - ways.begin();
  const int branch = ways[(now + 1) % ways.size()];
  const Mission& mission = users_.mission[slot_];
  if (mission.is_through_traffic || !mission.goal || mission.goal->reachable(branch))
    world_.users.detour[slot_] = {at.lane, branch};
}

// Metres that another vehicle is sure to drive on.
float Negotiation::way_left(int other) const {
  constexpr float kNoticeableBraking = 0.3f;  // m/s^2
  const float speed = users_.speed[other], braking = -users_.acceleration[other];
  const float rolls = speed < kStandstill            ? 0
                      : braking > kNoticeableBraking ? square(speed) / (2 * braking)
                                                     : kInfinity;
  if (users_.control[other] != Control::kDriver) return rolls;
  return min(min(rolls, junctions_.stop_at[other]),
             min(junctions_.held_at[other], way_granted(other)));
}

// Metres to the first junction that another driver may yet be refused.
float Negotiation::way_granted(int other) const {
  if (world_.has_classic_rules || users_.control[other] != Control::kDriver) return kInfinity;
  const Junction next = Negotiation(world_, other).junction_beyond(junctions_.granted[other]);
  return next.only_joins_first ? kInfinity : next.entry - kStopShort;
}

// Whether the vehicles ahead will leave a place after the junction, so that it is not blocked.
bool Negotiation::has_room_beyond(const Corridor& corridor, const Junction& junction) {
  constexpr int kMostCounted = 8;
  // Those who have been let in from other lanes need their places too.
  std::array<int, kMostCounted> joiners;
  int joining = 0;
  float first_stop = kInfinity;
  float longer =
      users_.longer_nose(slot_) + users_.longer_tail(slot_);  // m by which all of them exceed cars
  const auto count_joiner = [&](const Encounter& with) {
    if (with.kind != ConflictKind::kJoin || !is_coming(with) || joining == kMostCounted ||
        std::count(joiners.begin(), joiners.begin() + joining, with.other)) {
      return;
    }
    joiners[joining++] = with.other;
    longer += users_.longer_nose(with.other) + users_.longer_tail(with.other);
    const float distance = (with.gap_after - with.gap_before) / 2;
    first_stop = min(first_stop, distance + way_granted(with.other));
  };
  if (!world_.has_classic_rules) for_each_encounter(junction.entry, junction.exit, count_joiner);
  const auto needed = [&](int ahead) {
    return junction.exit + kQueuePlace * static_cast<float>(ahead + joining) + longer;
  };
  if (first_stop < needed(0)) return is_blocked_by(joiners[0]);
  for (int count = 1; count <= kMostCounted; ++count) {
    const Neighbour ahead =
        corridor.leader(count - 1, min(needed(count) + kQueuePlace, kSightRange));
    if (!ahead) break;
    longer += users_.longer_tail(ahead.slot);
    if (distance_to(ahead) < needed(count) &&
        distance_to(ahead) + way_left(ahead.slot) < needed(count))
      return is_blocked_by(ahead.slot);
    if (distance_to(ahead) > needed(count) + 2 * kQueuePlace) break;
    longer += users_.longer_nose(ahead.slot);
  }
  return true;
}

// Notes who is in the way, and answers no.
bool Negotiation::is_blocked_by(int other) {
  blocker_ = other;
  return false;
}

// Whether the other vehicle stands, and leaves room to drive past it. A conflict's bounds hold
// margins, which only our own drivers keep out of, and they only as long as nobody is stuck.
bool Negotiation::can_pass(const Encounter& with) const {
  constexpr float kStride = 0.5f, kMargin = 0.15f, kFarthest = 60;  // m
  if (world_.has_classic_rules || users_.speed[with.other] > 0.1f) return false;
  // A gridlock dissolves as soon as one drives on, who must not then stop halfway past.
  const bool is_on_the_way = with.own_entry <= junctions_.granted[slot_] &&
                             users_.wait[with.other].until(world_.time) > kPatience;
  if (users_.control[with.other] == Control::kDriver && !is_on_the_way && !holds_up(with.other))
    return false;
  const Box other = users_.box(with.other);
  const Body body = users_.body(slot_);
  Vector axle = users_.position(slot_);
  const float way = min(1.5f * norm(other.center - axle) + other.half_length, kFarthest);
  // The rear axle trails a point that follows the centre line.
  const float distance = guide_distance(users_, slot_);
  for (float ahead = distance; ahead < way + distance; ahead += kStride) {
    const Place place = place_along(world_, slot_, users_.place(slot_), ahead);
    const Vector guide = world_.map->pose(place, world_.map->lane(place.lane).guide_offset).point;
    const Vector direction = (1 / max(norm(guide - axle), 0.01f)) * (guide - axle);
    axle = guide - distance * direction;
    if (overlap(body.box(axle, direction, kMargin), other)) return false;
  }
  return true;
}

// Whether to go first although it is the other's turn.
bool Negotiation::may_go_ahead(const Encounter& with) const {
  return (with.its_entry > 0 && users_.speed[with.other] < 0.1f && holds_up(with.other)) ||
         can_pass(with);
}

}  // namespace lanewise
