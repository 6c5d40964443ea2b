#include "world/localisation.hpp"

#include "map/guide.hpp"
#include "map/rim.hpp"
#include "math/gather.hpp"
#include "world/corridor.hpp"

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
  RoadUsers& users = world.users;
  const Vector point = users.position(slot);
  bool went_on = false;  // keeps a point on a seam from going back and forth
  int went_aside = 0;
  for (int hops = 0; hops < kMostHops; ++hops) {
    const auto [index, s] = position.place;
    const Lane& lane = map.lane(index);
    const int side = position.offset > 0 ? kLeft : kRight;
    Place next;
    if (s > lane.length && !lane.successors.empty()) {
      next = {world.successor(slot, index), s - lane.length};
      if (users.detour[slot].fork == index) users.detour[slot] = {};
      went_on = true;
    } else if (s < 0 && !lane.predecessors.empty() && !went_on) {
      next = {lane.predecessors.front(), map.lane(lane.predecessors.front()).length + s};
    } else if (std::abs(position.offset) > map.station(position.place).half_width &&
               went_aside != -side) {
      next = map.beside(position.place, side).place;
      went_aside = side;
      if (next && users.tracks_lane(slot)) users.lane_shift[slot] -= side;
    }
    if (!next) break;
    position = map.project_from(next, point);
  }
  if (users.mission[slot].outcome != Outcome::kRunning && is_past_rim(map, position.place) &&
      !world.has_classic_rules)
    return position;
  // One who passes in the oncoming lane stays in its own.
  if (!map.within_lane(position, kLostMargin + std::abs(users.commanded_offset[slot]))) {
    const auto found = map.locate(point, users.direction(slot), 6, position.place);
    if (found && map.within_lane(*found)) {
      users.lane_shift[slot] = 0;
      return *found;
    }
  }
  return position;
}

bool leaves_map(const World& world, int slot, Place place) {
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  if (users.controller[slot] == Controller::kBackground) return map.station(place).flags & kExit;
  // Agents and players get an outcome first.
  if (users.controller[slot] != Controller::kBehavior) return false;
  if (users.control[slot] >= Control::kReplay) return false;
  return is_past_rim(map, place);
}

// Whether a vehicle is no obstacle in the lane that it is nearest to.
bool stands_aside(const RoadUsers& users, int slot) {
  constexpr float kPassingRoom =
      kDefaultCar.width / 2 + 0.15f;  // m to either side of the centre line
  const float offset = users.offset[slot], sin_error = users.sin_error[slot];
  const float side = offset > 0 ? 1 : -1;
  const float nearest = min(side * (offset + users.nose[slot] * sin_error),
                            side * (offset - users.tail[slot] * sin_error));
  const bool is_passed =
      users.control[slot] == Control::kParked || users.kind[slot] == Kind::kPedestrian;
  return nearest - users.half_width[slot] >
         (is_passed ? kPassingRoom : max(users.lane_half_width[slot], kPassingRoom));
}

// Whether a driver is in a tight bend, just where the map expects it to be.
bool is_on_guide_line(const World& world, int slot) {
  constexpr float kPlay = 0.4f;  // m
  const RoadUsers& users = world.users;
  const bool is_heavy = users.is_heavy(slot);
  if (!(is_heavy || (users.station_flags[slot] & kTight)) ||
      users.control[slot] != Control::kDriver || users.lane_shift[slot] != 0) {
    return false;
  }
  const float distance = guide_distance(users, slot);
  // After a lane change, the tail is in the old lane for longer than the bend explains.
  const int side = users.side[slot];
  const float cut = 0.5f * std::abs(users.lane_curvature[slot]) * square(distance);
  if (!world.has_classic_rules && (users.station_flags[slot] & open_towards(side)) &&
      static_cast<float>(side) * users.offset[slot] > cut + kPlay) {
    return false;
  }
  const Place guide = place_along(world, slot, users.place(slot), distance);
  const Vector point = users.position(slot) + distance * users.direction(slot);
  const float offset = world.map->project_from(guide, point).offset;
  return std::abs(offset - (is_heavy ? 0 : world.map->lane(guide.lane).guide_offset)) < kPlay;
}

inline void record(RoadUsers& users, int slot, float s, float offset, Vector tangent) {
  const Vector error = in_frame(tangent, users.direction(slot));
  users.s[slot] = s;
  users.offset[slot] = offset;
  users.cos_error[slot] = error.x;
  users.sin_error[slot] = error.y;
}

// Works out, from the recorded position, how a vehicle takes up its lane and the next.
inline void occupy(TrackScale scale, RoadUsers& users, int slot) {
  const Track track = scale.at(users.track_start[slot], users.lane_length[slot], users.s[slot]);
  users.track[slot] = users.present(slot) ? track : kOffTrack;

  // How far left of the centre line the two ends of the body are, and may be.
  const float nose = users.nose[slot], tail = users.tail[slot], offset = users.offset[slot];
  const float cos_error = users.cos_error[slot], sin_error = users.sin_error[slot];
  const float nose_offset =
      offset + nose * sin_error - 0.5f * users.lane_curvature[slot] * square(nose);
  const float tail_offset = offset - tail * sin_error;
  const float drifted_offset = nose_offset + kDriftTime * users.speed[slot] * sin_error;
  const float play = users.lane_half_width[slot] - users.half_width[slot] * std::abs(cos_error);

  const float outer = std::abs(nose_offset) > std::abs(tail_offset) ? nose_offset : tail_offset;
  const bool overlaps = std::abs(outer) > play;
  const bool drifts = (std::abs(drifted_offset) > play) & (drifted_offset * offset > 0);
  const bool well_inside = (std::abs(outer) < play - kClearance) & !drifts & (cos_error > 0.9f) &
                           (nose < kPlainMargin - 2) & (tail < kLongestPlainTail);
  users.lane_speed[slot] = users.speed[slot] * max(cos_error, 0.0f);
  const bool leans_left = (overlaps & (outer > 0)) | (!overlaps & (drifted_offset > 0));
  users.side[slot] = kRight + (kLeft - kRight) * leans_left;
  users.side_claim[slot] = overlaps ? kBody : drifts ? kDrift : 0;
  users.side_track[slot] = kOffTrack;  // until claim_side finds the lane
  users.is_well_inside[slot] = users.station_flags[slot] & kPlain & well_inside;
}

enum LocalisingReason { kOutsideLane = 1, kBetweenLanes = 2 };

// The common case: a vehicle is still in its lane, about as far along as its speed suggests.
inline int likely_station(const RoadUsers& users, int slot, float elapsed) {
  const float guess = users.s[slot] + users.speed[slot] * users.cos_error[slot] * elapsed;
  return users.station(slot, guess);
}

// Projects one vector of vehicles onto the stations that `scratch` names.
inline void follow_lane(const Map& map, RoadUsers& users, int first) {
  const Station* stations[kVectorWidth];
  for (int k = 0; k < kVectorWidth; ++k) stations[k] = &map.station(users.scratch[first + k]);
  float x[kVectorWidth], y[kVectorWidth], cos[kVectorWidth], sin[kVectorWidth], s[kVectorWidth];
  gather_quads([&](int k) { return &stations[k]->point; }, x, y, cos, sin);
  gather_quads([&](int k) { return &stations[k]->s; }, s, &users.lane_curvature[first],
               &users.lane_half_width[first], &users.curve_speed[first]);
  gather([&](int k) { return stations[k]->flags; }, &users.station_flags[first]);
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k;
    const NearStation found = project_onto({x[k], y[k]}, {cos[k], sin[k]},
                                           users.lane_curvature[slot], users.position(slot));
    record(users, slot, s[k] + found.along, found.offset, found.tangent);
    users.needs_localising[slot] = !found.is_close();
  });
}

inline void flag_for_localising(RoadUsers& users, int slot) {
  const float s = users.s[slot];
  const bool in_lane =
      (users.needs_localising[slot] == 0) & ((users.station_flags[slot] & kExit) == 0) &
      (users.control[slot] < Control::kReplay) & (s >= 0) & (s <= users.lane_length[slot]) &
      (std::abs(users.offset[slot]) <= users.lane_half_width[slot]);
  const bool between_lanes = (users.side_claim[slot] | users.lane_shift[slot]) != 0;
  const int flags = (in_lane ? 0 : kOutsideLane) | (between_lanes ? kBetweenLanes : 0);
  users.needs_localising[slot] = users.present(slot) ? flags : 0;
}

LANEWISE_VECTORISED void follow_lanes(const Map& map, RoadUsers& users, float elapsed) {
  for_each_slot(users.used,
                [&](int slot) { users.scratch[slot] = likely_station(users, slot, elapsed); });
  for (int first = 0; first < users.used; first += kVectorWidth) {
    follow_lane(map, users, first);
  }
  const TrackScale scale = map.track_scale();
  for_each_slot(users.used, [&](int slot) {
    occupy(scale, users, slot);
    flag_for_localising(users, slot);
  });
}

}  // namespace

void claim_side(World& world, int slot) {
  RoadUsers& users = world.users;
  const int index = users.slots + slot;
  int claim = users.side_claim[slot] & kVisible;
  const int shift = users.lane_shift[slot];
  // How a driver swings out in a tight bend is known in advance, and settled as a conflict.
  if (claim != 0 && is_on_guide_line(world, slot)) claim = 0;
  if (claim != 0 && users.kind[slot] == Kind::kPedestrian) claim = 0;  // it has its closures
  if (shift != 0 && (users.is_background(slot) || users.drives_carefully(slot)) &&
      (claim == 0 || users.side[slot] * shift > 0)) {
    users.side[slot] = shift > 0 ? kLeft : kRight;
    claim |= kSignal;
  }
  const Place place =
      claim ? world.map->beside(users.place(slot), users.side[slot]).place : Place{};
  users.side_claim[slot] = place ? claim : 0;
  if (place) {
    users.lane[index] = place.lane;
    users.s[index] = place.s;
    world.order.list(slot, index, place.lane, claim);
  }
  users.side_track[slot] = place ? world.map->track(place) : kOffTrack;
}

void put_in_lane(World& world, int slot, const LanePosition& position) {
  const auto& [place, offset, tangent] = position;
  const Lane& lane = world.map->lane(place.lane);
  RoadUsers& users = world.users;
  users.lane[slot] = place.lane;
  users.first_station[slot] = lane.first_station;
  users.track_start[slot] = lane.track_start;
  users.stations_per_metre[slot] = lane.stations_per_metre;
  users.lane_length[slot] = lane.length;
  users.speed_limit[slot] = lane.speed_limit;
  const Station& station = world.map->station(place);
  users.lane_curvature[slot] = station.curvature;
  users.lane_half_width[slot] = station.half_width;
  users.curve_speed[slot] = station.curve_speed;
  users.station_flags[slot] = station.flags;
  record(users, slot, place.s, offset, tangent);
  occupy(world.map->track_scale(), users, slot);
  users.is_well_inside[slot] = 0;  // it may not be in this lane at all
  // Only those that are settled anew at every sub-step can be trusted to stay aside.
  const bool is_at_kerb = !world.walks.empty() && world.walks[slot].stage == Walk::kAtKerb;
  const bool is_aside = users.has_left_map(slot) || is_at_kerb ||
                        (users.control[slot] >= Control::kReplay && stands_aside(users, slot));
  world.order.list(slot, slot, place.lane, is_aside ? kAside : kBody);
  claim_side(world, slot);
}

void localise(World& world, float elapsed) {
  constexpr double kCoastingPeriod = 0.4;  // s
  const Map& map = *world.map;
  RoadUsers& users = world.users;
  follow_lanes(map, users, elapsed);
  for_each_flagged(users.needs_localising, users.used, [&](int slot) {
    if (!(users.needs_localising[slot] & kOutsideLane)) return claim_side(world, slot);
    // Looking for the lane of one who is on none is slow, so that is spared where little changes.
    if (users.control[slot] >= Control::kCoasting && !world.has_classic_rules &&
        (users.driven[slot] == 0 ||
         !period_ends(kCoastingPeriod, world.time, world.time + elapsed))) {
      return claim_side(world, slot);
    }
    const LanePosition position =
        follow_links(world, slot, map.project_from(users.place(slot), users.position(slot)));
    if (leaves_map(world, slot, position.place)) {
      users.remove(slot);
    } else {
      put_in_lane(world, slot, position);
    }
  });
  world.order.refresh(users);
}

Vector target_point(const View& view) {
  const Place own = view.world.users.place(view.slot);
  const Place target = view.world.map->shifted(own, view.command.lane_shift).place;
  return view.world.map->pose(target ? target : own).point;
}

int lane_shift_to(const World& world, int slot, Vector target) {
  const Place own = world.users.place(slot);
  const float wanted = world.map->project_from(own, target).offset;
  const int side = wanted > 0 ? kLeft : kRight;
  int shift = 0;
  for (float miss = std::abs(wanted);; shift += side) {
    const AdjacentPlace next = world.map->shifted(own, shift + side);
    if (!next.place || !(std::abs(wanted - next.offset) < miss)) return shift;
    miss = std::abs(wanted - next.offset);
  }
}

}  // namespace lanewise
