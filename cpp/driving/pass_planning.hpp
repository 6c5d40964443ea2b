// What it would take to pass the vehicles ahead, and whether the road and its traffic allow that.
#pragma once

#include "driving/passing_line.hpp"

namespace lanewise {

inline constexpr int kLongestRow = 8;   // vehicles that are passed in one go
inline constexpr float kLookout = 100;  // m
inline constexpr float kClearOfJunction =
    25;                                     // m before a conflict from which cyclists take the lane
inline constexpr float kPassingMargin = 6;  // m that a pass leaves to the oncoming traffic
inline constexpr float kSidewaysPlay = 0.35f;  // m

struct Pass {
  float across;           // where the driver keeps, as `across_of` measures it
  float length, seconds;  // until the driver is back in its lane
  bool is_of_moving;
  float row_length;  // m until its tail is past the last vehicle, if that stands
};

// Metres behind a standing vehicle from which another can pull out at ease.
inline float pull_out_room(const RoadUsers& users, int slot) {
  return max(2 * users.nose[slot] - 1, 6.0f);
}

inline bool leaves_lane(const RoadUsers& users, int slot, const Pass& pass) {
  return pass.across + users.half_width[slot] > 0;
}

// Whether a vehicle is parked, or as good as parked.
bool stays_put(const World& world, int slot);

// Whether a driver would rather pass a vehicle than stay behind it.
bool is_passable(const World& world, int slot, Neighbour other);

// Where a driver keeps to pass a vehicle, as `across_of` measures it.
float across_beside(const World& world, int slot, int other);

// The pass of the row of vehicles ahead, if there is one with room to pull in after it. For a
// driver who is already passing, the row may begin beside it, and it may be `cut_short`.
std::optional<Pass> plan_pass(const World& world, int slot, bool cut_short = false);

// Whether the road has two ways, and nothing else to mind, for the whole pass.
bool road_allows(const World& world, int slot, const Pass& pass);

// The first vehicle in the oncoming lane that is not yet past the driver, front to front.
Neighbour first_oncoming(const World& world, int slot);

// Whether the oncoming traffic could still stop short of a pass.
bool oncoming_traffic_can_wait(const World& world, int slot, const Pass& pass);

// Whether it leaves the time to begin one.
bool oncoming_traffic_allows(const World& world, int slot, const Pass& pass);

}  // namespace lanewise
