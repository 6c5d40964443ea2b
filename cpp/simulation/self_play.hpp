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
  int most_players = kMostRoadUsers;                 // at once, with the ego
};

// The most generated cars that an episode starts with, the ego aside.
int generated_cars(const Traffic& traffic);

// The most players that an episode has at once.
int seats_needed(const Traffic& traffic);

// Goes once through the road users of a world whose scene has a SelfPlay.
class Candidates {
 public:
  explicit Candidates(World& world);

  // Makes the next one a player that is a background or recorded car, has not yet been a player,
  // and is able to reach some goal in its time. Returns its slot, or kNone.
  int next_to_join();

 private:
  World& world_;
  int first_ = 0, stride_ = 1, asked_ = 0;
};

}  // namespace lanewise
