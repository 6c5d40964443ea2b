#include "world/localisation.hpp"

#include "math/quads.hpp"

namespace lanewise {

namespace {

constexpr float kDriftTime = 1.0f;   // s over which sideways motion is extrapolated
constexpr float kLostMargin = 0.5f;  // m outside its lane at which a vehicle is looked for anew
constexpr float kClearance =
    0.3f;  // m from body to lane border; more than a plain lane can be off by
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
    const auto found =
        map.locate(point, vehicles.direction(slot), 6, map.elevation(position.place));
    if (found && map.within_lane(*found)) {
      vehicles.lane_shift[slot] = 0;
      return *found;
    }
  }
  return position;
}

bool leaves_map(const World& world, int slot, Place place) {
  const Map& map = *world.map;
  if (world.pilots.has(slot)) return false;  // it gets an outcome first
  if (world.vehicles.background[slot]) return map.station(place).flags & kExit;
  if (slot == world.ego || world.vehicles.control[slot] >= Control::kReplay) return false;
  const Lane& lane = map.lane(place.lane);
  return place.s > lane.length && lane.successors.empty() && map.room(place) == kInfinity;
}

// Whether a vehicle is no obstacle in the lane that it is nearest to.
bool stands_aside(const Vehicles& vehicles, int slot) {
  constexpr float kPassingRoom = kCar.width / 2 + 0.15f;  // m to either side of the centre line
  const float offset = vehicles.offset[slot], sin_error = vehicles.sin_error[slot];
  const float side = offset > 0 ? 1 : -1;
  const float nearest = min(side * (offset + vehicles.nose[slot] * sin_error),
                            side * (offset - vehicles.tail[slot] * sin_error));
  const bool is_parked = vehicles.control[slot] == Control::kParked;
  return nearest - vehicles.half_width[slot] >
         (is_parked ? kPassingRoom : max(vehicles.lane_half_width[slot], kPassingRoom));
}

inline void record(Vehicles& vehicles, int slot, float s, float offset, Vector tangent) {
  const Vector error = in_frame(tangent, vehicles.direction(slot));
  vehicles.s[slot] = s;
  vehicles.offset[slot] = offset;
  vehicles.cos_error[slot] = error.x;
  vehicles.sin_error[slot] = error.y;
}

// Works out, from the recorded position, how a vehicle takes up its lane and the next.
inline void occupy(Vehicles& vehicles, int slot) {
  const Track track =
      track_at(vehicles.track_start[slot], vehicles.lane_length[slot], vehicles.s[slot]);
  vehicles.track[slot] = vehicles.present(slot) ? track : kOffTrack;

  // How far left of the centre line the two ends of the body are, and may be.
  const float nose = vehicles.nose[slot], tail = vehicles.tail[slot],
              offset = vehicles.offset[slot];
  const float cos_error = vehicles.cos_error[slot], sin_error = vehicles.sin_error[slot];
  const float nose_offset =
      offset + nose * sin_error - 0.5f * vehicles.lane_curvature[slot] * square(nose);
  const float tail_offset = offset - tail * sin_error;
  const float drifted_offset = nose_offset + kDriftTime * vehicles.speed[slot] * sin_error;
  const float play =
      vehicles.lane_half_width[slot] - vehicles.half_width[slot] * std::abs(cos_error);

  const float outer = std::abs(nose_offset) > std::abs(tail_offset) ? nose_offset : tail_offset;
  const bool overlaps = std::abs(outer) > play;
  const bool drifts = (std::abs(drifted_offset) > play) & (drifted_offset * offset > 0);
  const bool well_inside = (std::abs(outer) < play - kClearance) & !drifts & (cos_error > 0.9f) &
                           (nose < kPlainMargin - 2) & (tail < kLongestClearTail);
  vehicles.lane_speed[slot] = vehicles.speed[slot] * max(cos_error, 0.0f);
  const bool leans_left = (overlaps & (outer > 0)) | (!overlaps & (drifted_offset > 0));
  vehicles.side[slot] = kRight + (kLeft - kRight) * leans_left;
  vehicles.side_claim[slot] = overlaps ? kBody : drifts ? kDrift : 0;
  vehicles.side_track[slot] = kOffTrack;  // until claim_side finds the lane
  vehicles.in_the_clear[slot] = vehicles.station_flags[slot] & kPlain & well_inside;
}

enum Unsettled { kAstray = 1, kBetweenLanes = 2 };

// The common case: a vehicle is still in its lane, about as far along as its speed suggests.
inline int likely_station(const Vehicles& vehicles, int slot, float elapsed) {
  const float guess = vehicles.s[slot] + vehicles.speed[slot] * vehicles.cos_error[slot] * elapsed;
  return vehicles.station(slot, guess);
}

// Projects one vector of vehicles onto the stations that `scratch` names.
inline void follow_lane(const Map& map, Vehicles& vehicles, int first) {
  const Station* stations[kVectorWidth];
  for (int k = 0; k < kVectorWidth; ++k) stations[k] = &map.station(vehicles.scratch[first + k]);
  float x[kVectorWidth], y[kVectorWidth], cos[kVectorWidth], sin[kVectorWidth], s[kVectorWidth];
  gather_quads([&](int k) { return &stations[k]->point; }, x, y, cos, sin);
  gather_quads([&](int k) { return &stations[k]->s; }, s, &vehicles.lane_curvature[first],
               &vehicles.lane_half_width[first], &vehicles.curve_speed[first]);
  for (int k = 0; k < kVectorWidth; ++k) vehicles.station_flags[first + k] = stations[k]->flags;
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k;
    const NearStation found = project_onto({x[k], y[k]}, {cos[k], sin[k]},
                                           vehicles.lane_curvature[slot], vehicles.position(slot));
    record(vehicles, slot, s[k] + found.along, found.offset, found.tangent);
    vehicles.unsettled[slot] = !found.is_close();
  });
}

inline void flag_unsettled(Vehicles& vehicles, int slot) {
  const float s = vehicles.s[slot];
  const bool in_lane =
      (vehicles.unsettled[slot] == 0) & ((vehicles.station_flags[slot] & kExit) == 0) &
      (vehicles.control[slot] < Control::kReplay) & (s >= 0) & (s <= vehicles.lane_length[slot]) &
      (std::abs(vehicles.offset[slot]) <= vehicles.lane_half_width[slot]);
  const bool between_lanes = (vehicles.side_claim[slot] | vehicles.lane_shift[slot]) != 0;
  const int flags = (in_lane ? 0 : kAstray) | (between_lanes ? kBetweenLanes : 0);
  vehicles.unsettled[slot] = vehicles.present(slot) ? flags : 0;
}

LANEWISE_VECTORISED void follow_lanes(const Map& map, Vehicles& vehicles, float elapsed) {
  for_each_slot(vehicles.slots, [&](int slot) {
    vehicles.scratch[slot] = likely_station(vehicles, slot, elapsed);
  });
  for (int first = 0; first < vehicles.slots; first += kVectorWidth) {
    follow_lane(map, vehicles, first);
  }
  for_each_slot(vehicles.slots, [&](int slot) { occupy(vehicles, slot); });
  for_each_slot(vehicles.slots, [&](int slot) { flag_unsettled(vehicles, slot); });
}

}  // namespace

void claim_side(World& world, int slot) {
  Vehicles& vehicles = world.vehicles;
  const int index = vehicles.slots + slot;
  int claim = vehicles.side_claim[slot] & kVisible;
  const int shift = vehicles.lane_shift[slot];
  if (shift != 0 && vehicles.background[slot] && (claim == 0 || vehicles.side[slot] * shift > 0)) {
    vehicles.side[slot] = shift > 0 ? kLeft : kRight;
    claim |= kSignal;
  }
  const Place place =
      claim ? world.map->beside(vehicles.place(slot), vehicles.side[slot]).place : Place{};
  vehicles.side_claim[slot] = place ? claim : 0;
  if (place) {
    vehicles.lane[index] = place.lane;
    vehicles.s[index] = place.s;
    world.order.list(slot, index, place.lane, claim);
  }
  vehicles.side_track[slot] = place ? world.map->track(place) : kOffTrack;
}

void settle(World& world, int slot, const LanePosition& position) {
  const auto& [place, offset, tangent] = position;
  const Lane& lane = world.map->lane(place.lane);
  Vehicles& vehicles = world.vehicles;
  vehicles.lane[slot] = place.lane;
  vehicles.first_station[slot] = lane.first_station;
  vehicles.track_start[slot] = lane.track_start;
  vehicles.stations_per_metre[slot] = lane.stations_per_metre;
  vehicles.lane_length[slot] = lane.length;
  vehicles.speed_limit[slot] = lane.speed_limit;
  const Station& station = world.map->station(place);
  vehicles.lane_curvature[slot] = station.curvature;
  vehicles.lane_half_width[slot] = station.half_width;
  vehicles.curve_speed[slot] = station.curve_speed;
  vehicles.station_flags[slot] = station.flags;
  record(vehicles, slot, place.s, offset, tangent);
  occupy(vehicles, slot);
  vehicles.in_the_clear[slot] = 0;  // it may not be in this lane at all
  // Only those that are settled anew at every sub-step can be trusted to stay aside.
  const bool is_aside =
      vehicles.has_left_map(slot) ||
      (vehicles.control[slot] >= Control::kReplay && stands_aside(vehicles, slot));
  world.order.list(slot, slot, place.lane, is_aside ? kAside : kBody);
  claim_side(world, slot);
}

void localise(World& world, float elapsed) {
  const Map& map = *world.map;
  Vehicles& vehicles = world.vehicles;
  follow_lanes(map, vehicles, elapsed);
  for_each_flagged(vehicles.unsettled, vehicles.slots, [&](int slot) {
    if (!(vehicles.unsettled[slot] & kAstray)) return claim_side(world, slot);
    const LanePosition position =
        follow_links(world, slot, map.project_from(vehicles.place(slot), vehicles.position(slot)));
    if (leaves_map(world, slot, position.place)) {
      vehicles.remove(slot);
    } else {
      settle(world, slot, position);
    }
  });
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
