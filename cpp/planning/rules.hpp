// What the rules of the road demand of a planner at this moment. They bound its search.
#pragma once

#include <vector>

#include "driving/meetings.hpp"
#include "planning/frenet_road.hpp"

namespace lanewise {

// Distances are metres that the ego has to go from where it is now.
struct Rules {
  // To its stop for a line, a person, or someone who comes towards it in its lane.
  float stop = kInfinity;

  // Its line past an obstacle lies `shift` metres left of its lane's, over `shift_length`.
  float shift = 0, shift_length = 0;

  // To the end of the parked cars in the route's lane. Until then, any lane will do.
  float obstructed = 0;

  // Those whom it has to mind at the conflicts ahead, by rising `own_entry`.
  std::vector<Meeting> meetings;
  std::vector<float> edges;  // for each of those, where the ego would be in its way
  std::vector<ConflictZone> zones;
  std::vector<float> waiting_places;  // where it can give way, rising
};

// One who would have to slow down for a branch will more likely take another.
float chance_of_coming(const World& world, const Meeting& with);

// `world` comes from `predict`, and is left with its right of way settled. The ego is at `start`
// on the road, and has been holding `command`.
Rules read_rules(World& world, const Command& command, const Style& style, const FrenetRoad& road,
                 const NearStation& start);

}  // namespace lanewise
