// Who becomes a player beside the ego, and on what mission.
#pragma once

#include <optional>
#include <vector>

#include "map/nearby_goals.hpp"
#include "world/world.hpp"

namespace lanewise {

// What a recorded vehicle has to do as a player: get to where its real driver went.
struct RecordedDrive {
  std::shared_ptr<const Goal> goal;
  double start, end;  // s on the recording's clock, between which the real one was on the road
  double time_limit;  // s for all of it
};

struct SelfPlay {
  bool has_late_players;  // whether cars that appear during an episode join in
  NearbyGoals goals;      // for scattered cars
  std::vector<std::optional<RecordedDrive>> drives;  // by the recording's vehicles
};

// The most generated cars that an episode starts with, the ego aside.
int generated_cars(const Traffic& traffic);

// The most players that an episode has at once.
int seats_needed(const Traffic& traffic);

// Makes a road user a player, if it is a background or recorded car that has not yet been one, and
// a goal can be found that it is able to reach in its time. The world's scene has a SelfPlay.
bool try_to_join(World& world, int slot);

}  // namespace lanewise
