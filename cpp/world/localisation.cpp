#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kDriftTime = 1.0f;   // s over which sideways motion is extrapolated
constexpr float kLostMargin = 0.5f;  // m outside its lane at which a vehicle is looked for anew
constexpr int kMostHops = 16;

// Moves a position that has left its lane onto the linked lane that holds it.
LanePosition follow_links(World& world, int slot, LanePosition position) {
  const Map& map = *world.map;
  Vehicles& vehicles = world.vehicles;
  const Vector point = vehicles.position(slot);
  bool went_on = false;  // keeps a point on a seam from going back and forth
  int went_aside = 0;
  for (int hops = 0; hops < kMostHops; ++hops) {
    const auto [index, s] = position.place;
    const Lane& lane = map.lane(index);
    const int side = position.offset > 0 ? kLeft : kRight;
    Place next;
    if (s > lane.length && !lane.successors.empty()) {
      next = {world.successor(slot, index), s - lane.length};
      went_on = true;
    } else if (s < 0 && !lane.predecessors.empty() && !went_on) {
      next = {lane.predecessors.front(), map.lane(lane.predecessors.front()).length + s};
    } else if (std::abs(position.offset) > map.station(position.place).half_width &&
               went_aside != -side) {
      next = map.beside(position.place, side).place;
      went_aside = side;
      if (next && vehicles.tracks_lane(slot)) vehicles.lane_shift[slot] -= side;
    }
    if (!next) break;
    position = map.project_from(next, point);
  }
  if (!map.within_lane(position, kLostMargin)) {
    const auto found = map.locate(point, vehicles.direction(slot), 6);
    if (found && map.within_lane(*found)) {
      vehicles.lane_shift[slot] = 0;
      return *found;
    }
  }
  return position;
}

bool has_left_map(const Map& map, Place place) {
  const Lane& lane = map.lane(place.lane);
  return place.s > lane.length && lane.successors.empty() && map.room(place) == kInfinity;
}

inline void claim_side(const Map& map, Vehicles& vehicles, int slot, float lane_half_width) {
  // How far left of the centre line the two ends of the body are.
  const float sin_error = vehicles.sin_error[slot], nose = vehicles.nose[slot];
  const float nose_offset = vehicles.offset[slot] + nose * sin_error -
                            0.5f * vehicles.lane_curvature[slot] * square(nose);
  const float tail_offset = vehicles.offset[slot] - vehicles.tail[slot] * sin_error;
  const float drifted_offset = nose_offset + kDriftTime * vehicles.speed[slot] * sin_error;
  const float play =
      lane_half_width - vehicles.half_width[slot] * std::abs(vehicles.cos_error[slot]);

  int side = 0, claim = 0;
  const float left = max(nose_offset, tail_offset), right = -min(nose_offset, tail_offset);
  if (max(left, right) > play) {
    side = left > right ? kLeft : kRight;
    claim = kBody;
  } else if (std::abs(drifted_offset) > play && drifted_offset * vehicles.offset[slot] > 0) {
    side = drifted_offset > 0 ? kLeft : kRight;
    claim = kDrift;
  }
  const int shift = vehicles.lane_shift[slot];
  if (shift != 0 && vehicles.background[slot] && side * shift >= 0) {
    side = shift > 0 ? kLeft : kRight;
    claim |= kSignal;
  }
  if (claim != 0) {
    vehicles.side[slot] = side;
    vehicles.side_place[slot] = map.beside(vehicles.place[slot], side).place;
    if (!vehicles.side_place[slot]) claim = 0;
  }
  vehicles.side_claim[slot] = claim;
}

inline void settle(const Map& map, Vehicles& vehicles, int slot, const LanePosition& position) {
  const Station& station = map.station(position.place);
  const Vector error = in_frame(position.tangent, vehicles.direction(slot));
  vehicles.place[slot] = position.place;
  vehicles.offset[slot] = position.offset;
  vehicles.cos_error[slot] = error.x;
  vehicles.sin_error[slot] = error.y;
  vehicles.lane_curvature[slot] = station.curvature;
  claim_side(map, vehicles, slot, station.half_width);
}

}  // namespace

void claim_side(World& world, int slot) {
  const float half_width = world.map->station(world.vehicles.place[slot]).half_width;
  claim_side(*world.map, world.vehicles, slot, half_width);
}

void settle(World& world, int slot, const LanePosition& position) {
  settle(*world.map, world.vehicles, slot, position);
}

void localise(World& world, float elapsed) {
  const Map& map = *world.map;
  Vehicles& vehicles = world.vehicles;
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (!vehicles.present(slot)) continue;
    Place guess = vehicles.place[slot];
    guess.s += vehicles.speed[slot] * vehicles.cos_error[slot] * elapsed;
    LanePosition position = map.project_from(guess, vehicles.position(slot));
    if (!map.within_lane(position)) {
      position = follow_links(world, slot, position);
      if (slot != world.ego && has_left_map(map, position.place)) {
        vehicles.remove(slot);
        continue;
      }
    }
    settle(map, vehicles, slot, position);
  }
  world.order.refresh(vehicles);
}

Vector target_point(const View& view) {
  const Place own = view.world.vehicles.place[view.slot];
  const Place target = view.world.map->shifted(own, view.command.lane_shift).place;
  return view.world.map->pose(target ? target : own).point;
}

int lane_shift_to(const World& world, int slot, Vector target) {
  const Place own = world.vehicles.place[slot];
  const float wanted = world.map->project_from(own, target).offset;
  const int side = wanted > 0 ? kLeft : kRight;
  int shift = 0;
  for (float miss = std::abs(wanted);; shift += side) {
    const Abreast next = world.map->shifted(own, shift + side);
    if (!next.place || !(std::abs(wanted - next.offset) < miss)) return shift;
    miss = std::abs(wanted - next.offset);
  }
}

}  // namespace lanewise
