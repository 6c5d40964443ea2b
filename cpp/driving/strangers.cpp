#include "driving/strangers.hpp"

#include "driving/avoiding.hpp"
#include "driving/meeting_times.hpp"
#include "driving/negotiation.hpp"
#include "driving/stopping.hpp"

namespace lanewise {

namespace {

// The driver waits at its line if that is near, or if it has no business in the junction.
void hold_at(World& world, int slot, float entry, bool prefers_line, Restraint& restraint) {
  JunctionState& junctions = world.junctions;
  junctions.held_at[slot] = min(junctions.held_at[slot], entry);
  const float line = junctions.line_at[slot];
  if (entry > line && entry < line + (prefers_line ? kLineBefore : kWaitingPlace) &&
      restraint.stopping_distance(Restraint::kEasy) < line) {
    restraint.stop_before(line, kShortOfLine);
  }
  restraint.stop_before(entry + kLeeway, kStopShort + kLeeway);
}

void give_way(World& world, int slot, const Meetings& meetings, Restraint& restraint) {
  const RoadUsers& users = world.users;
  JunctionState& junctions = world.junctions;
  for (const ConflictZone& zone : meetings.zones) {
    const bool is_too_late = users.speed[slot] > kInching &&
                             restraint.stopping_distance(Restraint::kLate) > zone.waiting + kLeeway;
    if (is_too_late) continue;
    const auto first = std::ranges::find_if(meetings.all, [&](const Meeting& with) {
      return with.gives_way && with.kind != ConflictKind::kFork && with.own_entry >= zone.waiting &&
             with.own_entry <= zone.exit && users.lane[with.other] != users.lane[slot] &&
             !leaves_gap(world, slot, with);
    });
    if (first == meetings.all.end()) continue;
    junctions.waits_for[slot] = first->other;
    junctions.is_ready[slot] = true;
    const bool is_minor = junctions.precedence[slot] < Precedence::kUsual;
    return hold_at(world, slot, zone.waiting, is_minor, restraint);
  }
}

// The vehicle whose queue would leave the driver standing in a zone, or kNone.
int queue_in(const RoadUsers& users, const Corridor& corridor, const ConflictZone& zone) {
  constexpr int kMostCounted = 8;
  for (int count = 1; count <= kMostCounted; ++count) {
    const Neighbour ahead = corridor.leader(count - 1);
    const float place = ahead.gap + kQueuePlace;
    if (!ahead || place > zone.exit + kQueuePlace * static_cast<float>(count)) break;
    if (users.speed[ahead.slot] > kMoving || place < zone.entry ||
        users.kind[ahead.slot] == Kind::kPedestrian) {
      continue;
    }
    // One who waits to turn will leave the junction when it can.
    const bool waits_to_turn = zone.waiting < kInfinity && place < zone.waiting + kQueuePlace;
    return waits_to_turn ? kNone : ahead.slot;
  }
  return kNone;
}

void keep_junction_clear(World& world, int slot, const Corridor& corridor, const Meetings& meetings,
                         Restraint& restraint) {
  constexpr float kLongestWait = 30;  // s; by then, others have been taking every free place
  if (world.users.wait[slot].until(world.time) > kLongestWait) return;
  for (const ConflictZone& zone : meetings.zones) {
    if (restraint.stopping_distance(Restraint::kEasy) > zone.entry) continue;
    if (const int queuing = queue_in(world.users, corridor, zone); queuing != kNone) {
      world.junctions.waits_for[slot] = queuing;
      world.junctions.lacks_room[slot] = true;
      return hold_at(world, slot, zone.entry, true, restraint);
    }
  }
}

}  // namespace

Constraint negotiate_with_strangers(World& world, int slot, const Corridor& corridor,
                                    Neighbour leader) {
  world.junctions.held_at[slot] = kInfinity;
  world.junctions.waits_for[slot] = leader.slot;
  world.junctions.is_ready[slot] = world.junctions.lacks_room[slot] = false;
  const Meetings meetings = find_meetings(world, slot);
  Restraint restraint(world, slot);
  restraint.follow({leader.slot, leader.gap});
  // Beyond a yield sign, anyone may be about to turn across its way.
  constexpr float kAtSign = 7;  // m/s
  if (world.junctions.precedence[slot] == Precedence::kYieldSign)
    restraint.slow_to(kAtSign, world.junctions.line_at[slot]);
  give_way(world, slot, meetings, restraint);
  keep_junction_clear(world, slot, corridor, meetings, restraint);
  avoid_bodies(world, slot, meetings, restraint);
  return restraint.followed();
}

Neighbour past_people(const World& world, const Corridor& corridor, Neighbour leader) {
  constexpr int kMostSkipped = 12;
  if (!world.hides_routes || world.has_classic_rules) return leader;
  const auto is_person = [&] {
    return leader && world.users.kind[leader.slot] == Kind::kPedestrian;
  };
  for (int skipped = 1; skipped <= kMostSkipped && is_person(); ++skipped)
    leader = corridor.leader(skipped);
  return leader;
}

}  // namespace lanewise
