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

// The road users of one moment. Each is located on the map once, however many others see it.
class SensedTraffic {
 public:
  SensedTraffic(std::shared_ptr<const Map> map, std::vector<SensedUser> users);

  // A world of the road users within `range` metres of the one in `row`, which is its ego. They
  // are driven as in `predict`. The goal may be null.
  World seen_by(int row, const Goal* goal, double range);

  // Where the lanes from its hint lead a road user that heads for `goal`.
  LanePosition locate(int row, const Goal* goal) const;

  const Map& map() const { return *map_; }

 private:
  std::shared_ptr<const Map> map_;
  std::vector<SensedUser> users_;
  std::vector<std::optional<LanePosition>> positions_;  // as others see them, once any has
};

}  // namespace lanewise
