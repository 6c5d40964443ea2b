// What the observer `scene` tells of the vehicles that may cross or join the route.
#include "observers/encounter_search.hpp"
#include "observers/setting_off.hpp"
#include "observers/shortlist.hpp"

namespace lanewise {

namespace {

constexpr int kConflicts = 3;
constexpr float kCreeping = 0.1f;  // m/s

// Seconds that are the fewer, the sooner and the closer the two vehicles would meet.
float remoteness(const RoadUsers& users, int slot, const SeenEncounter& with) {
  constexpr float kSlowest = 2;  // m/s; who stands may move off
  const float own_time = max(with.own.entry, 0.0f) / max(users.speed[slot], 2 * kSlowest);
  const float its_speed = max(users.speed[with.slot], kSlowest);
  const float its_time = with.its.entry / its_speed;
  const float apart = max(max(its_time - own_time, own_time - with.its.exit / its_speed), 0.0f);
  const float held_back = with.its.entry <= 0             ? 0
                          : with.priority == kOtherHasRed ? 20
                          : with.priority == kGoesFirst   ? 2
                                                          : 0;
  return apart + own_time + 0.1f * its_time + held_back;
}

void write_encounter(const RoadUsers& users, const SeenEncounter& with, FeatureWriter& out) {
  const float speed = with.slot == kNone ? 0 : users.speed[with.slot];
  out.ranged(max(with.own.entry, 0.0f), kDistanceScale);
  out.ranged(with.own.exit, kDistanceScale);
  out.ranged(max(with.its.entry, 0.0f), kDistanceScale);
  out.ranged(speed, kSpeedScale);
  out.ranged(max(with.its.entry, 0.0f) / max(speed, kCreeping), kTimeScale);
  out.ranged(with.its.exit / max(speed, kCreeping), kTimeScale);
  out.ranged((with.gap_after - with.gap_before) / 2, kDistanceScale);
  out.scaled(with.priority, 1);
  out.flag(with.joins);
}

// The constant braking that keeps a vehicle short of a place for `time` seconds.
float braking_to_stay_out(float speed, float distance, float time) {
  if (distance <= 0) return 0;  // it is too late for that
  if (speed * time > 2 * distance) return braking_needed(speed, distance);
  return 2 * max(speed * time - distance, 0.0f) / max(square(time), 0.01f);
}

// What would come of driving on now, at its worst over some encounters. A network that is only
// told of single vehicles overlooks the second while the first is passing.
struct Outlook {
  float margin = kInfinity;  // s between the two vehicles; negative if both would be there at once
  float forced_braking = 0;  // m/s^2
  float entry = kInfinity;   // m to the first conflict that has too small a margin

  void include(const SeenEncounter& with, const SettingOff& own, const SettingOff& its) {
    constexpr float kAmple = 1.5f;  // s
    const float clear =
        own.time_to(with.own.exit) + (with.joins ? own.time_lost_to(its.speed, with.own.exit) : 0);
    const float spare =
        max(its.time_to(with.its.entry) - clear,
            own.time_to(with.own.entry) - with.its.exit / max(its.speed, kCreeping));
    margin = min(margin, spare);
    if (spare < kAmple) entry = min(entry, max(with.own.entry, 0.0f));
    if (spare < 0)
      forced_braking = max(forced_braking, braking_to_stay_out(its.speed, with.its.entry, clear));
  }

  void write(float speed, FeatureWriter& out) const {
    out.ranged(margin, kTimeScale);
    out.ranged(forced_braking, kAccelerationScale);
    out.ranged(entry, kDistanceScale);
    out.ranged(braking_needed(speed, entry), kAccelerationScale);
  }
};

void write_conflicts(const RouteView& view, FeatureWriter& out) {
  const RoadUsers& users = view.world.users;
  const float speed = users.speed[view.slot];
  Shortlist<SeenEncounter, kConflicts> nearest;
  Outlook giving_way, going_first;
  for (const SeenEncounter& each : find_encounters(view)) {
    nearest.offer(remoteness(users, view.slot, each), each);
    if (each.priority == kOtherHasRed && each.its.entry > 0) continue;
    const float bend = view.route().bend_speed(max(each.own.entry, 0.0f));
    const SettingOff own{speed, min(bend, users.speed_limit[view.slot])};
    // Only those who need not give way are taken to speed up.
    const bool gives_way = each.priority < kGoesFirst;
    const SettingOff its{users.speed[each.slot],
                         gives_way ? users.speed_limit[each.slot] : users.speed[each.slot]};
    (gives_way ? giving_way : going_first).include(each, own, its);
  }
  for (int k = 0; k < kConflicts; ++k) write_encounter(users, nearest[k], out);
  giving_way.write(speed, out);
  going_first.write(speed, out);
}

const Registered<BlockFactory> kConflictsBlock("conflicts", [](const Options&) {
  Block block{write_conflicts};
  for (int k = 0; k < kConflicts; ++k) {
    block.name("conflict_" + std::to_string(k),
               {"own_entry", "own_exit", "entry", "speed", "enters_in", "leaves_in", "lead",
                "priority", "joins"});
  }
  for (const char* outlook : {"giving_way", "going_first"})
    block.name(outlook, {"margin", "forced_braking", "entry", "braking_needed"});
  return block;
});

}  // namespace

}  // namespace lanewise
