// The features that all observers share: the vehicle, its lanes and its goal.
#include "learning/observer.hpp"

#include "world/corridor.hpp"

namespace lanewise {

Observer::Observer() {
  name("ego", {"speed", "lateral_speed", "offset", "heading_error_sin", "heading_error_cos",
               "steering", "target_lane"});
  name("lane", {"speed_limit", "width", "curvature", "curvature_20m", "curvature_60m", "room"});
  name("left_lane", {"present", "room"});
  name("right_lane", {"present", "room"});
  name("goal", {"lane_changes", "distance"});
}

void Observer::name(const std::string& prefix, std::initializer_list<const char*> features) {
  for (const char* feature : features) names_.push_back(prefix + "." + feature);
}

void Observer::observe(const View& view, float* features) const {
  const auto& [world, slot, command] = view;
  const Map& map = *world.map;
  const Vehicles& vehicles = world.vehicles;
  const Place place = vehicles.place(slot);
  FeatureWriter out(features);

  out.scaled(vehicles.speed[slot], kTopSpeed);
  out.scaled(vehicles.speed[slot] * vehicles.sin_error[slot], 5);
  out.scaled(vehicles.offset[slot], 2.5f);
  out.scaled(vehicles.sin_error[slot], 0.5f);
  out.scaled(vehicles.cos_error[slot], 1);
  out.scaled(command.steering, 0.5f);
  out.scaled(static_cast<float>(command.lane_shift), 2);

  const auto room_at = [&](Place where) {
    const float room = vehicles.near_ending(slot) ? map.room(where) : kInfinity;
    out.squashed(room < kSightRange ? room - vehicles.nose[slot] : kInfinity, 50);
  };
  out.scaled(map.lane(place.lane).speed_limit, kTopSpeed);
  out.scaled(2 * map.station(place).half_width, 10);
  for (float distance : {0.0f, 20.0f, 60.0f}) {
    out.squashed(map.station(place_along(world, slot, place, distance)).curvature, 0.02f);
  }
  room_at(place);
  for (int side : {kLeft, kRight}) {
    const Place neighbour = map.shifted(place, side).place;
    out.flag(static_cast<bool>(neighbour));
    neighbour ? room_at(neighbour) : out.zeros(1);
  }

  const Goal* const goal = world.goal_of(slot).get();
  out.scaled(goal ? static_cast<float>(goal->lane_changes(place.lane)) : 0, 3);
  out.squashed(goal ? goal->distance(place) : kInfinity, 50);

  observe_surroundings(view, out);
}

}  // namespace lanewise
