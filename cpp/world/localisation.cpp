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

// Records a position on the vehicle's lane, and works out its claim on a neighbouring one.
inline void record(Vehicles& vehicles, int slot, const Station& station, float s, float offset,
                   Vector tangent) {
  const Vector error = in_frame(tangent, vehicles.direction(slot));
  const float curvature = station.curvature, half_width = station.half_width;
  const float curve_speed = station.curve_speed, room = station.room;
  const int ending_side = station.ending_side;
  vehicles.s[slot] = s;
  vehicles.offset[slot] = offset;
  vehicles.cos_error[slot] = error.x;
  vehicles.sin_error[slot] = error.y;
  vehicles.lane_curvature[slot] = curvature;
  vehicles.curve_speed[slot] = curve_speed;
  vehicles.room[slot] = room;
  vehicles.ending_side[slot] = ending_side;

  // How far left of the centre line the two ends of the body are, and may be.
  const float nose = vehicles.nose[slot];
  const float nose_offset = offset + nose * error.y - 0.5f * curvature * square(nose);
  const float tail_offset = offset - vehicles.tail[slot] * error.y;
  const float drifted_offset = nose_offset + kDriftTime * vehicles.speed[slot] * error.y;
  const float play = half_width - vehicles.half_width[slot] * std::abs(error.x);

  const float outer = std::abs(nose_offset) > std::abs(tail_offset) ? nose_offset : tail_offset;
  const bool overlaps = std::abs(outer) > play;
  const bool drifts = (std::abs(drifted_offset) > play) & (drifted_offset * offset > 0);
  vehicles.side[slot] = (overlaps ? outer : drifted_offset) > 0 ? kLeft : kRight;
  vehicles.side_claim[slot] = overlaps ? kBody : drifts ? kDrift : 0;
}

enum Flag { kAstray = 1, kBetweenLanes = 2 };

// The common case: a vehicle is still in its lane, about as far along as its speed suggests.
inline void follow_lane(const Map& map, Vehicles& vehicles, int slot, float elapsed) {
  const int lane = vehicles.lane[slot];
  const float guess = vehicles.s[slot] + vehicles.speed[slot] * vehicles.cos_error[slot] * elapsed;
  const Station& station = map.station({lane, guess});
  const NearStation found = project_onto(station, vehicles.position(slot));
  const float s = station.s + found.along;
  const bool in_lane = found.is_close() & (s >= 0) & (s <= map.lane(lane).length) &
                       (std::abs(found.offset) <= station.half_width);
  record(vehicles, slot, station, s, found.offset, found.tangent);
  const bool between_lanes = (vehicles.side_claim[slot] | vehicles.lane_shift[slot]) != 0;
  const int flags = (in_lane ? 0 : kAstray) | (between_lanes ? kBetweenLanes : 0);
  vehicles.flags[slot] = vehicles.present(slot) ? flags : 0;
}

LANEWISE_VECTORISED void follow_lanes(const Map& map, Vehicles& vehicles, float elapsed) {
  for_each_slot(vehicles.slots, [&](int slot) { follow_lane(map, vehicles, slot, elapsed); });
}

}  // namespace

void claim_side(World& world, int slot) {
  Vehicles& vehicles = world.vehicles;
  int claim = vehicles.side_claim[slot] & kVisible;
  const int shift = vehicles.lane_shift[slot];
  if (shift != 0 && vehicles.background[slot] && (claim == 0 || vehicles.side[slot] * shift > 0)) {
    vehicles.side[slot] = shift > 0 ? kLeft : kRight;
    claim |= kSignal;
  }
  const Place place =
      claim ? world.map->beside(vehicles.place(slot), vehicles.side[slot]).place : Place{};
  vehicles.side_claim[slot] = place ? claim : 0;
  vehicles.side_lane[slot] = place.lane;
  vehicles.side_s[slot] = place.s;
  if (place) world.order.list(slot, true);
}

void settle(World& world, int slot, const LanePosition& position) {
  const auto& [place, offset, tangent] = position;
  world.vehicles.lane[slot] = place.lane;
  record(world.vehicles, slot, world.map->station(place), place.s, offset, tangent);
  world.order.list(slot, false);
  claim_side(world, slot);
}

void localise(World& world, float elapsed) {
  const Map& map = *world.map;
  Vehicles& vehicles = world.vehicles;
  follow_lanes(map, vehicles, elapsed);
  for (int slot : vehicles.flagged_slots()) {
    if (!(vehicles.flags[slot] & kAstray)) {
      claim_side(world, slot);
      continue;
    }
    const LanePosition position =
        follow_links(world, slot, map.project_from(vehicles.place(slot), vehicles.position(slot)));
    if (slot != world.ego && has_left_map(map, position.place)) {
      vehicles.remove(slot);
    } else {
      settle(world, slot, position);
    }
  }
  world.order.refresh(vehicles);
}

Vector target_point(const View& view) {
  const Place own = view.world.vehicles.place(view.slot);
  const Place target = view.world.map->shifted(own, view.command.lane_shift).place;
  return view.world.map->pose(target ? target : own).point;
}

int lane_shift_to(const World& world, int slot, Vector target) {
  const Place own = world.vehicles.place(slot);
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
