// Worlds made from another simulator's road users.
#pragma once

#include <optional>
#include <vector>

#include "simulation/trajectory.hpp"
#include "world/world.hpp"

namespace lanewise {

struct SensedUser {
  std::int64_t id;
  State state;
  RoadUserType type;
  // Near its rear axle, if known. Lanes overlap in junctions and under bridges, where a position
  // alone does not tell them apart.
  Place hint;
  bool is_seen_by_others = true;
};

// What a vehicle's states up to one moment tell, and no single state does.
struct History {
  double time;
  float speed, acceleration;
  Wait wait;
  int stopped_at;  // a stop line, or kNone
};

// Gives the ego of a sensed world what follows from its history, and returns that up to now.
History continue_history(World& world, const std::optional<History>& before);

// The road users of one moment. Each is located on the map once, however many others see it.
class SensedTraffic {
 public:
  SensedTraffic(std::shared_ptr<const Map> map, std::vector<SensedUser> users,
                const std::vector<std::pair<int, LightState>>& live_lights);

  // A world of the road users within `range` metres of the one in `row`, which is its ego. They
  // are driven as in `predict`. The goal may be null.
  World seen_by(int row, const Goal* goal, double range);

  // Where the lanes from its hint lead a road user that heads for `goal`.
  LanePosition locate(int row, const Goal* goal) const;

  const Map& map() const { return *map_; }

 private:
  std::shared_ptr<const Map> map_;
  std::vector<SensedUser> users_;
  decltype(World::live_lights) live_lights_;
  std::vector<std::optional<LanePosition>> positions_;  // as others see them, once any has
};

}  // namespace lanewise
