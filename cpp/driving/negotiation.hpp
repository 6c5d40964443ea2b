// One driver's dealings with the junctions ahead of it, at one update of the right of way.
#pragma once

#include "driving/idm.hpp"
#include "driving/junctions.hpp"
#include "driving/right_of_way.hpp"

namespace lanewise {

inline constexpr float kStandstill = 1.5f;  // m/s
inline constexpr float kStopShort = 1;      // m before a junction
inline constexpr float kQueuePlace = 7.5f;  // m that a car takes up in a queue
// A stop line belongs to a junction that begins at most so many metres after it, or before it.
inline constexpr float kLineBefore = 25, kLineInside = 12;
inline constexpr float kLargestJunction = 60;  // m after its line in which a conflict can lie

inline constexpr float kEasingIn = 0.9f;  // s for a careful driver's braking to build up

// Metres before a junction at which a driver asks for it, so as to stop easily if refused.
inline float asking_distance(float speed) {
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
        reach_(asking_distance(speed_)) {
    if (users_.is_careful[slot]) reach_ += kEasingIn * speed_;
    // To wait at its line, a driver has to ask before it gets there.
    if (junctions_.line_at[slot] < reach_)
      reach_ = max(reach_, junctions_.line_at[slot] + kLineBefore);
  }

  Constraint run(const Corridor& corridor, Neighbour leader);
  void note_waiting(const Corridor& corridor);

  // Whether this driver goes first by the lights and signs, or else by the lanes.
  bool has_priority(const Encounter& with) const;
  // Whether the other vehicle has to stop before it gets to the conflict.
  bool is_barred(const Encounter& with) const;

 private:
  struct Junction {
    float entry = kInfinity, exit = -kInfinity;  // m ahead
    bool only_joins_first = true;                // nothing in it but joins with the right of way
  };

  // Calls visit(conflict, s, entry) for those not yet passed, until it returns false. It may skip
  // those that end before `from`.
  template <class Visit>
  void for_each_conflict(float from, Visit visit) const {
    const float nose = users_.longer_nose(slot_), tail = users_.longer_tail(slot_);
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
            its_s > conflict.other_to + users_.longer_tail(other) ||
            (conflict.is_for_heavy && !users_.is_heavy(slot_) && !users_.is_heavy(other))) {
          continue;
        }
        visit({other, entry, conflict.other_from - its_s - users_.longer_nose(other),
               its_s - s - conflict.lead - users_.longer_nose(slot_) - users_.longer_tail(other),
               s - its_s + conflict.trail - users_.longer_nose(other) - users_.longer_tail(slot_),
               conflict.kind, conflict.goes_first});
      }
      return entry <= to;
    });
  }

  bool waits_for_itself() const { return holds_up(junctions_.waits_for[slot_]); }

  float distance_to(Neighbour ahead) const {
    return ahead.gap + users_.nose[slot_] + users_.tail[ahead.slot];
  }

  // In right_of_way.cpp,
  Junction junction_beyond(float distance, float reach = kInfinity) const;
  void ask_for_junctions(const Corridor& corridor, Neighbour leader);
  void reconsider_grant(Neighbour leader);
  bool is_held_behind(Neighbour leader, float entry) const;
  bool is_coming(const Encounter& with) const;
  bool is_separated(const Encounter& with) const;
  bool has_gap_in(const Junction& junction);
  void follow_in_turn(const Encounter& with);
  float allowed_acceleration(Constraint constraint) const;
  void heed(Constraint constraint, int cause);
  // in signs.cpp,
  Precedence precedence_of(int slot, float entry) const;
  float patience_with(const Encounter& with) const;
  bool is_closed(const Junction& junction) const;
  void give_back_closed_way();
  void wait_at_line(const Junction& junction);
  // and in jams.cpp.
  float way_left(int other) const;
  float way_granted(int other) const;
  bool has_room_beyond(const Corridor& corridor, const Junction& junction);
  bool is_blocked_by(int other);
  bool may_push_in(const Junction& junction) const;
  bool holds_up(int other) const;
  bool is_starved(int other) const;
  bool seeks_way_out(const Junction& junction) const;
  void consider_detour(const Junction& junction);
  bool can_pass(const Encounter& with) const;
  bool may_go_ahead(const Encounter& with) const;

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

}  // namespace lanewise
