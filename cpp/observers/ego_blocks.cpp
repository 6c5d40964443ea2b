// The blocks with which all built-in observers begin: the vehicle, its lanes and its goal.
#include "observers/observer.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

void write_ego(const View& view, FeatureWriter& out) {
  const auto& [world, slot, command] = view;
  const RoadUsers& users = world.users;
  out.scaled(users.speed[slot], kTopSpeed);
  out.scaled(users.speed[slot] * users.sin_error[slot], 5);
  out.scaled(users.offset[slot], 2.5f);
  out.scaled(users.sin_error[slot], 0.5f);
  out.scaled(users.cos_error[slot], 1);
  out.scaled(command.steering, 0.5f);
  out.scaled(static_cast<float>(command.lane_shift), 2);
}

const Registered<BlockFactory> kEgoBlock("ego", [](const Options&) -> Block {
  return Block{write_ego}.name("ego", {"speed", "lateral_speed", "offset", "heading_error_sin",
                                       "heading_error_cos", "steering", "target_lane"});
});

void write_lanes(const View& view, FeatureWriter& out) {
  const Map& map = *view.world.map;
  const RoadUsers& users = view.world.users;
  const int slot = view.slot;
  const Place place = users.place(slot);
  const auto write_room = [&](Place where) {
    const float room = users.near_ending(slot) ? map.room(where) : kInfinity;
    out.squashed(room < kSightRange ? room - users.nose[slot] : kInfinity, 50);
  };
  out.scaled(map.lane(place.lane).speed_limit, kTopSpeed);
  out.scaled(2 * map.station(place).half_width, 10);
  for (float distance : {0.0f, 20.0f, 60.0f}) {
    out.squashed(map.station(place_along(view.world, slot, place, distance)).curvature, 0.02f);
  }
  write_room(place);
  for (int side : {kLeft, kRight}) {
    const Place neighbour = map.shifted(place, side).place;
    out.flag(static_cast<bool>(neighbour));
    neighbour ? write_room(neighbour) : out.zeros(1);
  }
}

const Registered<BlockFactory> kLanesBlock("lanes", [](const Options&) -> Block {
  return Block{write_lanes}
      .name("lane", {"speed_limit", "width", "curvature", "curvature_20m", "curvature_60m", "room"})
      .name("left_lane", {"present", "room"})
      .name("right_lane", {"present", "room"});
});

void write_goal(const View& view, FeatureWriter& out) {
  const Goal* const goal = view.world.goal_of(view.slot);
  const Place place = view.world.users.place(view.slot);
  out.scaled(goal ? static_cast<float>(goal->lane_changes(place.lane)) : 0, 3);
  out.squashed(goal ? goal->distance(place) : kInfinity, 50);
}

const Registered<BlockFactory> kGoalBlock("goal", [](const Options&) -> Block {
  return Block{write_goal}.name("goal", {"lane_changes", "distance"});
});

}  // namespace

}  // namespace lanewise
