// Where cars on two lanes could touch.
#pragma once

#include <cstdint>

namespace lanewise {

enum class ConflictKind : std::int8_t {
  kCrossing,  // or passing too close, as on a two-way lane
  kJoin,
  kFork,  // the cars come in single file, so nobody has to give way
};

// The pairs of positions at which default cars on two centre lines touch, bounded by three
// ranges: of the own s, of the other's s, and of their difference. The last says how closely
// one car may go after the other, whatever the angle between the lanes.
struct Conflict {
  float from, to;
  int other_lane;
  float other_from, other_to;
  float trail, lead;  // the lowest and highest of the other's s minus the own
  float s, other_s;   // where the centre lines come closest
  ConflictKind kind = ConflictKind::kCrossing;
  bool goes_first = false;    // whether this lane has the right of way
  bool is_for_heavy = false;  // two cars could not touch here, but a lorry or a bus could

  // The same as seen from the other lane.
  Conflict mirrored(int lane) const {
    return {other_from, other_to, lane, from, to,          -lead,
            -trail,     other_s,  s,    kind, !goes_first, is_for_heavy};
  }
};

}  // namespace lanewise
