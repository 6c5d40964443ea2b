#include "driving/right_of_way.hpp"

#include "driving/idm.hpp"
#include "driving/junctions.hpp"
#include "driving/letting_in.hpp"
#include "map/guide.hpp"

namespace lanewise {

namespace {

constexpr float kStandstill = 1.5f;    // m/s
constexpr float kStopShort = 1;        // m before a junction
constexpr float kLeastSeparation = 2;  // m; more than following takes, so a circle has some slack
constexpr float kQueuePlace = 7.5f;    // m that a car takes up in a queue

// Metres before a junction at which a driver asks for it, so as to stop easily if refused.
float asking_distance(float speed) {
  constexpr float kEasyBraking = 2;  // m/s^2
  return kQueuePlace + speed * (2 * kRightOfWayPeriod + speed / (2 * kEasyBraking));
}

// Two vehicles bound for one conflict, from the side of the first.
struct Encounter {
  int other;
  float own_entry, its_entry;   // m until each reaches it; negative inside
  float gap_after, gap_before;  // m to spare if the first goes after the other, or before it
  ConflictKind kind;
  bool goes_first;
};

class Negotiation {
 public:
  Negotiation(World& world, int slot)
      : world_(world),
        users_(world.users),
        junctions_(world.junctions),
        slot_(slot),
        driver_(users_.following(slot)),
        speed_(users_.speed[slot]),
        reach_(asking_distance(speed_)) {}

  Constraint run(const Corridor& corridor, Neighbour leader) {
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

  // For a vehicle that takes no part in the grants. Once it sets off after being let in, it counts
  // as having one.
  void note_waiting(const Corridor& corridor) {
    constexpr float kSettingOff = 0.3f;  // m/s
    const Junction next = junction_beyond(0, 2 * kQueuePlace);
    const float waited = users_.wait[slot_].until(world_.time);
    const bool is_ready = next.entry < kInfinity && is_owed_way(world_, slot_, waited) &&
                          !is_held_behind(corridor.leader(), next.entry) &&
                          has_room_beyond(corridor, next);
    junctions_.is_ready[slot_] = is_ready;
    junctions_.held_at[slot_] = is_ready ? next.entry : kInfinity;
    junctions_.waited[slot_] = is_ready ? waited : 0;
    if (is_ready && speed_ > kSettingOff) junctions_.let_in_until[slot_] = next.exit;
    if (speed_ <= kSettingOff) junctions_.let_in_until[slot_] = -kInfinity;
  }

 private:
  struct Junction {
    float entry = kInfinity, exit = -kInfinity;  // m ahead
    bool only_joins_first = true;                // nothing in it but joins with the right of way
  };

  // Conflicts are measured for the default car; these say by how much a body exceeds it.
  float longer_nose(int slot) const { return max(users_.nose[slot] - kDefaultCar.nose(), 0.0f); }
  float longer_tail(int slot) const {
    return max(users_.tail[slot] - kDefaultCar.rear_overhang, 0.0f);
  }

  // Calls visit(conflict, s, entry) for those not yet passed, until it returns false. It may skip
  // those that end before `from`.
  template <class Visit>
  void for_each_conflict(float from, Visit visit) const {
    const float nose = longer_nose(slot_), tail = longer_tail(slot_);
    for (const Approach& own : junctions_.approaches_of(slot_)) {
      const Lane& lane = world_.map->lane(own.lane);
      if (lane.conflicts_to - own.s < from) continue;
      for (const Conflict& conflict : lane.conflicts) {
        if (own.s > conflict.to + tail) continue;
        if (!visit(conflict, own.s, conflict.from - own.s - nose)) return;
      }
    }
  }

  // Calls visit(encounter) for the conflicts that begin between two distances.
  template <class Visit>
  void for_each_encounter(float from, float to, Visit visit) const {
    for_each_conflict(from, [&](const Conflict& conflict, float s, float entry) {
      if (entry < from) return true;
      for (int at = junctions_.bucket_of(conflict.other_lane); at != kNone && entry <= to;) {
        const auto [other, lane, its_s, next] = junctions_.approaches[at];
        at = next;
        if (lane != conflict.other_lane || other == slot_ ||
            its_s > conflict.other_to + longer_tail(other)) {
          continue;
        }
        visit({other, entry, conflict.other_from - its_s - longer_nose(other),
               its_s - s - conflict.lead - longer_nose(slot_) - longer_tail(other),
               s - its_s + conflict.trail - longer_nose(other) - longer_tail(slot_), conflict.kind,
               conflict.goes_first});
      }
      return entry <= to;
    });
  }

  // The first junction that begins further ahead than `distance`, and within `reach`.
  Junction junction_beyond(float distance, float reach = kInfinity) const {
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

  void ask_for_junctions(const Corridor& corridor, Neighbour leader) {
    constexpr float kHardBraking = 6.5f;  // m/s^2
    float& granted = junctions_.granted[slot_];
    float& waited = junctions_.waited[slot_];
    if (speed_ < kStandstill) reconsider_grant(leader);
    junctions_.held_at[slot_] = kInfinity;
    junctions_.is_ready[slot_] = junctions_.lacks_room[slot_] = false;
    const float reach = min(reach_, users_.near_ending(slot_) && users_.lane_shift[slot_] == 0
                                        ? world_.map->room(users_.place(slot_))
                                        : kInfinity);
    for (Junction next; (next = junction_beyond(granted, reach)).entry < reach;) {
      const bool cannot_stop = square(speed_) > 2 * kHardBraking * next.entry;
      if (speed_ >= kStandstill) waited = max(waited, 0.0f);
      const bool is_first =
          waited >= 0 && users_.lane_shift[slot_] == 0 && !is_held_behind(leader, next.entry);
      const bool is_ready = is_first && (has_room_beyond(corridor, next) || may_push_in(next));
      if (!cannot_stop && !(is_ready && has_gap_in(next))) {
        junctions_.held_at[slot_] = next.entry;
        junctions_.is_ready[slot_] = is_ready;
        junctions_.lacks_room[slot_] = is_first && !is_ready;
        if (blocker_ == kNone) blocker_ = leader.slot;
        if (is_first) consider_detour(next);
        if (speed_ < kStandstill && (next.entry < kQueuePlace || waited < 0))
          waited += kRightOfWayPeriod;
        return heed({kNone, next.entry - kStopShort + driver_.minimum_gap}, blocker_);
      }
      granted = next.exit + longer_tail(slot_);
      waited = 0;
    }
  }

  // Whether to enter a junction without room beyond it.
  bool may_push_in(const Junction& junction) const {
    constexpr float kLongestRestraint = 60;  // s
    constexpr float kLongQueue = 30;         // m
    // A main road flows on past its ramps, until it stands.
    if (junction.only_joins_first &&
        (world_.has_classic_rules || users_.speed[blocker_] > kStandstill))
      return true;
    // Where full queues wait for one another in a ring and no detour helps, this gets them all
    // moving. Behind a long queue it does no lasting harm, and ends the wait of a driver whom
    // others keep beating to each place.
    const float waited = junctions_.waited[slot_];
    return (waited > kLongestRestraint / 2 && waits_for_itself()) ||
           (waited > kLongestRestraint && way_granted(blocker_) > kLongQueue);
  }

  // Whether the vehicles that hold this one up, each held up by the next, form a ring.
  bool waits_for_itself() const {
    const auto stands = [&](int slot) {
      return slot != kNone && users_.wait[slot].until(world_.time) > kPatience / 2;
    };
    if (users_.wait[slot_].until(world_.time) < kPatience) return false;
    int other = junctions_.waits_for[slot_];
    for (int count = 0; count < users_.slots && other != slot_ && stands(other); ++count)
      other = junctions_.waits_for[other];
    return other == slot_;
  }

  // A driver who has long been refused its way tries the other branches of the next fork in turn.
  void consider_detour(const Junction& junction) {
    constexpr float kDetourTime = 30, kTrialTime = 4;  // s
    const float waited = junctions_.waited[slot_];
    if (world_.has_classic_rules || std::fmod(waited, kTrialTime) >= kRightOfWayPeriod ||
        waited < (waits_for_itself() ? kPatience : kDetourTime)) {
      return;
    }
    Place at = users_.place(slot_);
    for (; at && -at.s < junction.exit && world_.map->lane(at.lane).ways_on.size() < 2;)
      at = {world_.successor(slot_, at.lane), at.s - world_.map->lane(at.lane).length};
    if (!at || -at.s >= junction.exit) return;
    const std::vector<int>& ways = world_.map->lane(at.lane).ways_on;
    const auto now = std::ranges::find(ways, world_.successor(slot_, at.lane)) - ways.begin();
    const int branch = ways[(now + 1) % ways.size()];
    const Mission& mission = users_.mission[slot_];
    if (mission.is_through_traffic || !mission.goal || mission.goal->reachable(branch))
      world_.users.detour[slot_] = {at.lane, branch};
  }

  // A driver who stands before its junction hands the grant back: at once if the car in front has
  // none, as after cutting in, and otherwise after a while, to let the others sort things out.
  void reconsider_grant(Neighbour leader) {
    constexpr float kIdleTime = 4;  // s
    const float entry = junction_beyond(-kInfinity).entry;
    if (entry <= 0 || junctions_.granted[slot_] < entry) return;
    float& waited = junctions_.waited[slot_];
    waited = speed_ < 0.1f ? waited + kRightOfWayPeriod : 0;
    if (waited > kIdleTime || is_held_behind(leader, entry)) junctions_.granted[slot_] = -kInfinity;
    if (waited > kIdleTime) waited = -kIdleTime;
  }

  float distance_to(Neighbour ahead) const {
    return ahead.gap + users_.nose[slot_] + users_.tail[ahead.slot];
  }

  bool is_held_behind(Neighbour leader, float entry) const {
    bool is_held =
        leader && distance_to(leader) + max(junctions_.granted[leader.slot], 0.0f) < entry;
    // One who waits on the other branch of a fork is in the way as well.
    for_each_encounter(-kInfinity, entry, [&](const Encounter& with) {
      is_held |= with.kind == ConflictKind::kFork && with.its_entry <= 0 &&
                 with.gap_after > with.gap_before &&
                 users_.control[with.other] == Control::kDriver &&
                 junctions_.held_at[with.other] < kQueuePlace;
    });
    return is_held;
  }

  // Metres that another vehicle is sure to drive on.
  float way_left(int other) const {
    constexpr float kNoticeableBraking = 0.3f;  // m/s^2
    const float speed = users_.speed[other], braking = -users_.acceleration[other];
    const float rolls = speed < kStandstill            ? 0
                        : braking > kNoticeableBraking ? square(speed) / (2 * braking)
                                                       : kInfinity;
    if (users_.control[other] != Control::kDriver) return rolls;
    return min(min(rolls, junctions_.held_at[other]), way_granted(other));
  }

  // Metres to the first junction that another driver may yet be refused.
  float way_granted(int other) const {
    if (world_.has_classic_rules || users_.control[other] != Control::kDriver) return kInfinity;
    const Junction next = Negotiation(world_, other).junction_beyond(junctions_.granted[other]);
    return next.only_joins_first ? kInfinity : next.entry - kStopShort;
  }

  // Whether the vehicles ahead will leave a place after the junction, so that it is not blocked.
  bool has_room_beyond(const Corridor& corridor, const Junction& junction) {
    constexpr int kMostCounted = 8;
    // Those who have been let in from other lanes need their places too.
    std::array<int, kMostCounted> joiners;
    int joining = 0;
    float first_stop = kInfinity;
    for_each_encounter(junction.entry, junction.exit, [&](const Encounter& with) {
      if (world_.has_classic_rules || with.kind != ConflictKind::kJoin || !is_coming(with) ||
          joining == kMostCounted ||
          std::count(joiners.begin(), joiners.begin() + joining, with.other)) {
        return;
      }
      joiners[joining++] = with.other;
      const float distance = (with.gap_after - with.gap_before) / 2;
      first_stop = min(first_stop, distance + way_granted(with.other));
    });
    const auto needed = [&](int ahead) {
      return junction.exit + kQueuePlace * static_cast<float>(ahead + joining);
    };
    if (first_stop < needed(0)) return is_blocked_by(joiners[0]);
    for (int count = 1; count <= kMostCounted; ++count) {
      const Neighbour ahead = corridor.leader(count - 1);
      if (!ahead) break;
      if (distance_to(ahead) < needed(count) &&
          distance_to(ahead) + way_left(ahead.slot) < needed(count))
        return is_blocked_by(ahead.slot);
      if (distance_to(ahead) > needed(count) + 2 * kQueuePlace) break;
    }
    return true;
  }

  // Notes who is in the way, and answers no.
  bool is_blocked_by(int other) {
    blocker_ = other;
    return false;
  }

  // Whether the other vehicle is in the conflict or sure to enter. Where that can only be guessed,
  // the less courteous of the background drivers insist on their right of way.
  bool is_coming(const Encounter& with) const {
    const bool insists = users_.control[with.other] != Control::kDriver && with.goes_first &&
                         users_.is_background(slot_) && !users_.yields[slot_];
    return with.its_entry <= (insists ? 0 : max(junctions_.granted[with.other], 0.0f));
  }

  // Whether one of the two can follow the other through the conflict at ease.
  bool is_separated(const Encounter& with) const {
    constexpr float kReactionTime = 2 * kRightOfWayPeriod;
    const float its_speed = users_.speed[with.other];
    const auto can_follow = [&](float speed, Obstacle ahead) {
      return ahead.gap > kLeastSeparation && speed <= safe_speed(ahead, kReactionTime) &&
             idm_braking(driver_, speed, ahead) < users_.safe_braking[slot_];
    };
    return can_follow(speed_, {with.gap_after, its_speed}) ||
           can_follow(its_speed, {with.gap_before, speed_});
  }

  // Whether the other vehicle stands, and leaves room to drive past it. A conflict's bounds hold
  // margins that only our own drivers keep out of, and it may well be waiting for this one.
  bool can_pass(const Encounter& with) const {
    constexpr float kStride = 0.5f, kMargin = 0.15f, kFarthest = 60;  // m
    if (world_.has_classic_rules || users_.control[with.other] == Control::kDriver ||
        users_.speed[with.other] > 0.1f) {
      return false;
    }
    const Box other = users_.box(with.other);
    const Body body = users_.body(slot_);
    Vector axle = users_.position(slot_);
    const float way = min(1.5f * norm(other.center - axle) + other.half_length, kFarthest);
    // The rear axle trails a point that follows the centre line.
    for (float ahead = kGuideDistance; ahead < way + kGuideDistance; ahead += kStride) {
      const Place place = place_along(world_, slot_, users_.place(slot_), ahead);
      const Vector guide = world_.map->pose(place, world_.map->lane(place.lane).guide_offset).point;
      const Vector direction = (1 / max(norm(guide - axle), 0.01f)) * (guide - axle);
      axle = guide - kGuideDistance * direction;
      if (overlap(body.box(axle, direction, kMargin), other)) return false;
    }
    return true;
  }

  bool has_gap_in(const Junction& junction) {
    const float waited = junctions_.waited[slot_];
    const auto is_in_the_way = [&](const Encounter& with) {
      const int other = with.other;
      if (is_coming(with)) return !is_separated(with) && !can_pass(with);
      // One who waits for room is owed the next place in the lane that both are bound for.
      const bool wants_place = junctions_.lacks_room[other] && with.kind == ConflictKind::kJoin;
      if ((junctions_.is_ready[other] || wants_place) &&
          junctions_.waited[other] > max(waited, kPatience) &&
          with.its_entry < junctions_.held_at[other] + kSightRange / 4) {
        return waited <= 3 * kPatience;  // after that, it is evidently stuck for another reason
      }
      return !with.goes_first && users_.speed[other] > kStandstill &&
             (waited <= kPatience || users_.control[other] != Control::kDriver) &&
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

  void follow_in_turn(const Encounter& with) {
    const bool is_fork = with.kind == ConflictKind::kFork;
    const bool is_in = with.own_entry <= 0, it_is_in = with.its_entry <= 0;
    if (is_fork ? !it_is_in : !is_coming(with)) return;
    const bool goes_after =
        is_in != it_is_in && !is_fork ? it_is_in : with.gap_after > with.gap_before;
    if (!goes_after || can_pass(with)) return;
    // The conflict's bounds hold a margin, so the usual gap at a standstill is not needed on top.
    const float spare = driver_.minimum_gap - kStopShort;
    const Constraint behind_it{with.other, with.gap_after + spare},
        at_line{kNone, with.own_entry + spare};
    const bool may_wait =
        it_is_in && !is_fork && allowed_acceleration(at_line) > allowed_acceleration(behind_it);
    heed(may_wait ? at_line : behind_it, with.other);
  }

  // The acceleration that a concern allows, but for a constant.
  float allowed_acceleration(Constraint constraint) const {
    const float speed = constraint.slot == kNone ? 0 : users_.lane_speed[constraint.slot];
    return -idm_braking(driver_, speed_, {constraint.gap, speed});
  }

  void heed(Constraint constraint, int cause) {
    if (const float allowed = allowed_acceleration(constraint); allowed < lowest_allowed_) {
      lowest_allowed_ = allowed;
      constraint_ = constraint;
      cause_ = cause;
    }
  }

  World& world_;
  const RoadUsers& users_;
  JunctionState& junctions_;
  int slot_;
  Following driver_;
  float speed_, reach_;
  Constraint constraint_{kNone, kInfinity};
  float lowest_allowed_ = 0;
  int cause_ = kNone;    // the vehicle behind that constraint
  int blocker_ = kNone;  // on whose account the junction was refused
};

}  // namespace

Constraint negotiate(World& world, int slot, const Corridor& corridor, Neighbour leader) {
  return Negotiation(world, slot).run(corridor, leader);
}

void note_waiting(World& world, int slot) {
  Negotiation(world, slot).note_waiting(Corridor(world, slot, kBody));
}

}  // namespace lanewise
