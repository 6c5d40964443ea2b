// The stop lines on a vehicle's way, and what their lights show.
#pragma once

#include "world/corridor.hpp"

namespace lanewise {

inline constexpr float kFullStop = 0.1f;  // m/s
inline constexpr float kStopZone = 3;     // m before a line within which a stop counts for it

Aspect aspect_of(const World& world, int light);

struct LineAhead {
  int line = kNone;            // its index in the map
  float distance = kInfinity;  // m from the vehicle's front

  explicit operator bool() const { return line != kNone; }
};

// Calls visit(line) for the lines that apply to a vehicle and that its front has yet to cross, up
// to `range` metres ahead or until it returns false. Its way begins at `from`.
template <class Visit>
void for_each_stop_line(const World& world, int slot, Place from, float range, Visit visit) {
  const Map& map = *world.map;
  from.s += world.users.nose[slot];
  for (int searched = 0; from && -from.s <= range && searched < kMostLanesSearched; ++searched) {
    const Lane& lane = map.lane(from.lane);
    if (!lane.has_stop_lines && lane.length - from.s > range) return;
    const int next = world.successor(slot, from.lane);
    for (int k = 0; lane.has_stop_lines && k < std::ssize(lane.stop_lines); ++k) {
      const StopLine& line = map.stop_lines()[lane.stop_lines[k]];
      if (line.s < from.s || (line.toward != kNone && line.toward != next)) continue;
      if (line.s - from.s > range || !visit(LineAhead{lane.stop_lines[k], line.s - from.s})) return;
    }
    from = {next, from.s - lane.length};
  }
}

LineAhead next_stop_line(const World& world, int slot, float range = kSightRange);

// Whether a vehicle has come to a full stop just before a line, now or on this approach.
inline bool has_stopped_at(const RoadUsers& users, int slot, LineAhead ahead) {
  return ahead.distance < kStopZone &&
         (users.speed[slot] < kFullStop || users.stopped_at[slot] == ahead.line);
}

// Remembers a full stop before the next line, or forgets that before an earlier one.
void note_stop(World& world, int slot);

}  // namespace lanewise
