// The map's rim: where its lanes begin and end, though the real road goes on.
#pragma once

#include "map/car.hpp"
#include "map/map.hpp"

namespace lanewise {

// Whether a body whose rear axle is at `place` may reach over the rim.
inline bool is_at_rim(const Map& map, Place place, const Body& body) {
  return map.ends_within(place, -body.rear_overhang - kRimMargin) ||
         (map.room(place) == kInfinity && map.ends_within(place, body.nose() + kRimMargin));
}

// Whether a rear axle at `place` has driven out over it.
inline bool is_past_rim(const Map& map, Place place) {
  const Lane& lane = map.lane(place.lane);
  return place.s > lane.length && lane.successors.empty() && map.room(place) == kInfinity;
}

}  // namespace lanewise
