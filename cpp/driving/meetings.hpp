// Whom a driver may meet at the conflicts ahead, and who has to give way, from a snapshot alone.
#pragma once

#include <vector>

#include "world/world.hpp"

namespace lanewise {

inline constexpr float kLeeway = 0.5f;    // m into a conflict that its margins allow
inline constexpr float kInching = 1;      // m/s at which a driver can stop on the spot
inline constexpr float kMoving = 0.3f;    // m/s
inline constexpr float kStandingGap = 2;  // m between two bodies

// The driver and another vehicle at one conflict. Distances are metres, and negative once passed.
struct Meeting {
  int other;
  ConflictKind kind;  // lanes that run abreast count as a fork
  float own_entry, own_exit, its_entry, its_exit;
  float gap_after, gap_before;  // to spare if the driver goes after the other, or before it
  bool gives_way;
  bool is_certain;   // the other has no branch left that avoids the conflict
  bool presses_on;   // it is past its line, and shows no sign of stopping before the conflict
  bool is_crossing;  // it is on its way through the junction, and will stop for nobody
  Place its_place;   // with the other's s measured on its lane through the conflict
};

// A run of conflicts with no place between them.
struct ConflictZone {
  float entry, exit;
  float waiting = kInfinity;  // where the driver first has to give way
};

struct Meetings {
  float reach;  // m ahead within which the zones begin
  std::vector<Meeting> all;
  std::vector<ConflictZone> zones;
};

// As far ahead as the driver needs to stop. Those who are held by a red light are left out.
Meetings find_meetings(World& world, int slot);

}  // namespace lanewise
