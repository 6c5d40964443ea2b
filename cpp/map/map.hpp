// The lane graph: constant, and shared by every world on it.
//
// Coordinates are float32 metres from `origin`, which is float64 so that maps may lie at UTM
// coordinates.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "map/lane.hpp"
#include "map/lane_passages.hpp"
#include "map/road_edges.hpp"
#include "map/signals.hpp"
#include "math/geometry.hpp"
#include "math/grid.hpp"
#include "math/random.hpp"

namespace lanewise {

// Metres that a lane change from rest needs before the next conflict.
inline constexpr float kChangingRoom = 15;

inline constexpr float kRimMargin = 2;  // m; a map's rim need not be square to its lanes

// The speed from which easy braking over `distance` metres leads to `speed`.
inline float speed_before(float speed, float distance) {
  constexpr float kCurveBraking = 1.5f;  // m/s^2
  return std::sqrt(max(square(speed) + 2 * kCurveBraking * distance, 1.0f));
}

// The drivable area's closed rings, each with the road on its left.
using Outline = std::vector<std::vector<MapPoint>>;
// Adds boxes, given by four corners each, to the drivable area, and returns its new outline.
using Widen = std::function<Outline(const std::vector<MapPoint>& corners)>;

class Map {
 public:
  // With `widen`, the road is widened where the default car would not clear the kerb. Without it,
  // the lane ends there. If it `has_heavy_traffic`, conflicts allow for lorries' and buses' paths.
  Map(const std::vector<LaneDescription>& lanes, const Outline& outline, MapPoint origin,
      const Widen& widen = {}, const SignalDescription& signals = {},
      bool has_heavy_traffic = false);

  Vector to_local(double x, double y) const {
    return {static_cast<float>(x - origin_[0]), static_cast<float>(y - origin_[1])};
  }
  MapPoint to_map(Vector point) const { return {origin_[0] + point.x, origin_[1] + point.y}; }
  // The largest local coordinate of any station, in m.
  float reach() const { return reach_; }

  int lane_count() const { return static_cast<int>(lanes_.size()); }
  const Lane& lane(int index) const { return lanes_[index]; }
  const RoadEdges& edges() const { return edges_; }
  RoadEdges edges_of(const Outline& outline) const;
  const std::vector<int>& widened_lanes() const { return widened_lanes_; }
  // Whether drivers have to look past their own lanes: for others, for signals, or to pass.
  bool is_network() const { return is_network_; }
  bool has_tight_bends() const { return has_tight_bends_; }

  // The side of the road on which traffic keeps.
  int driving_side() const { return oncoming_sides_ < 0 ? kLeft : kRight; }

  const std::vector<StopLine>& stop_lines() const { return stop_lines_; }
  const std::vector<Crosswalk>& crosswalks() const { return crosswalks_; }
  const std::vector<TrafficLight>& lights() const { return lights_; }
  // The crosswalk that holds a point if it is lengthened by `past_ends` metres, or kNone.
  int crosswalk_at(Vector point, float past_ends) const;
  // Where vehicles that reach `half_width` metres from their centre lines pass over an area.
  LanePassages passages_over(const Box& area, float half_width) const;

  std::span<const Station> stations(int index) const {
    return std::span(stations_).subspan(lanes_[index].first_station, lanes_[index].station_count);
  }

  TrackScale track_scale() const { return track_scale_; }
  Track track(Place place) const {
    return track_scale_.at(lanes_[place.lane].track_start, lanes_[place.lane].length, place.s);
  }

  const Station& station(int index) const { return stations_[index]; }

  // Calls visit(place, station) for the stations in an area, and for some around it.
  template <class Visit>
  void for_each_station_near(Bounds area, Visit visit) const {
    station_grid_.near(
        area, [&](int at) { visit(Place{lane_of_station_[at], stations_[at].s}, stations_[at]); });
  }

  // The station nearest to `place`.
  const Station& station(Place place) const { return stations_[number_of(place)]; }

  float elevation(Place place) const { return elevations_[number_of(place)]; }

  // Whether one place is on a bridge above the other. A `slope` of so many metres is no bridge.
  bool are_separated(Place one, Place other, float slope = 0) const {
    return has_levels_ && (std::abs(elevation(one) - elevation(other)) >= max(kHeadroom, slope) ||
                           std::ranges::count(lanes_[one.lane].separated_from, other.lane) > 0);
  }

  // A station's curve speed counts on the straightest branch of each fork, and this on the
  // tightest.
  float cautious_speed(Place place) const { return cautious_speeds_[number_of(place)]; }

  // Whether the lane on `side` stays open for `distance` metres, or until the own lane ends.
  bool stays_open(Place place, int side, float distance) const;

  // Metres from `place` to the next conflict on any way ahead, forks aside unless `any_kind`.
  // Zero inside one, and `horizon` at most.
  float distance_to_conflict(Place place, float horizon, bool any_kind = true) const;
  bool has_changing_room(Place place) const {
    return distance_to_conflict(place, kChangingRoom) >= kChangingRoom;
  }

  // Whether the lanes run out within `distance` metres ahead, or behind if it is negative.
  bool ends_within(Place place, float distance, int lanes_left = 16) const;

  // Metres from `place` to a dead end; infinite if the lane goes on or leaves the map.
  float room(Place place) const {
    const Station& near = station(place);
    return near.room - (place.s - near.s);
  }

  // The neighbouring lane on `side`, if there is one here.
  AdjacentPlace beside(Place place, int side) const {
    const Station& near = station(place);
    AdjacentPlace neighbour = near.beside(side);
    neighbour.place.s += (place.s - near.s) * (1 - near.curvature * neighbour.offset);
    return neighbour;
  }

  // The place abreast on the lane of the oncoming traffic, if that adjoins.
  AdjacentPlace oncoming(Place place) const {
    return station(place).flags & kTwoWay ? oncoming_[number_of(place)] : AdjacentPlace{};
  }

  // The lane `shift` lanes to the left (to the right if negative), if a car fits in it.
  AdjacentPlace shifted(Place place, int shift) const {
    const int side = shift > 0 ? kLeft : kRight;
    AdjacentPlace result{place, 0};
    for (; shift != 0; shift -= side) {
      if (!(station(result.place).flags & open_towards(side))) return {};
      const AdjacentPlace next = beside(result.place, side);
      result = {next.place, result.offset + next.offset};
    }
    return result;
  }

  // The shift nearest to `shift` that leads into a lane, and that lane's offset.
  std::pair<int, float> nearest_shift(Place place, int shift) const {
    for (; shift != 0; shift -= shift > 0 ? kLeft : kRight) {
      if (const AdjacentPlace target = shifted(place, shift); target.place)
        return {shift, target.offset};
    }
    return {0, 0};
  }

  // Where `point` lies on one lane, searching from `guess`. Past its ends, the lane runs straight.
  LanePosition project_from(Place guess, Vector point) const;

  // The nearest lane within `radius`, preferring one that runs in `direction`. Given a `level`,
  // lanes that pass above or below that place do not count.
  std::optional<LanePosition> locate(Vector point, std::optional<Vector> direction, float radius,
                                     Place level = {}) const;
  LanePosition locate(Vector point, std::optional<Vector> direction) const;

  bool within_lane(const LanePosition& position, float margin = 0) const {
    const auto [index, s] = position.place;
    return s >= -margin && s <= lanes_[index].length + margin &&
           std::abs(position.offset) <= station(position.place).half_width + margin;
  }

  using Pose = lanewise::Pose;
  Pose pose(Place place, float offset = 0) const;

 private:
  // The two outermost ways in which a car may stand at a station.
  struct Sweep {
    Pose poses[2];
    bool is_driven = false;  // if not, it stands on the centre line

    void include(const Station& station, const Pose& pose);
  };

  // What vehicles cover at a station.
  struct Footprint {
    Box cars[2];  // with their rear axles there; the second only if it `is_driven`
    Box path;     // the piece of the swept path
    bool is_driven, admits_heavy;
  };

  int number_of(Place place) const {
    const Lane& along = lanes_[place.lane];
    return along.first_station + station_number(place.s, along.length, along.stations_per_metre);
  }
  std::span<Station> mutable_stations(int index) {
    return std::span(stations_).subspan(lanes_[index].first_station, lanes_[index].station_count);
  }

  // The stages of construction: in map_building.cpp,
  void add_lane(const LaneDescription& description);
  void lay_tracks();
  void link_neighbours(int index, int side, int neighbour);
  void list_lane_changes(int index);
  void summarise(int index);
  bool is_eventful(int index, const Station& here) const;
  void mark_plain_stations(int index);
  // in bends.cpp,
  void rate_bends(int index);
  void mark_tight(Place place, float behind, float ahead, int lanes_left = 12);
  bool is_off_road(Place place, const Pose& pose) const;
  bool is_narrow_near(Place place) const;
  bool fits_through(int index) const;
  void choose_guide_offset(int index);
  void mark_wide_turn(int index);
  void widen_road(const Widen& widen);
  void mark_blocked_stations(int index);
  // in markings.cpp,
  void mark_solid_lines(int index, int side, const std::vector<Range>& stretches);
  void find_oncoming(int index);
  // in signals.cpp,
  void add_signals(const SignalDescription& signals);
  // in lane_ends.cpp,
  void mark_dead_end(int index);
  bool look_ahead(int index);
  void choose_ways_on(int index);
  bool has_way_out(Place place) const;
  void mark_endings(int index);
  // in swept_paths.cpp,
  void admit_heavy_traffic();
  void sweep_heavy_traffic(int index);
  // and in conflict_finding.cpp.
  void lay_footprints(int index);
  void find_conflicts(int index);
  ConflictKind kind_of(Place own, Place other) const;
  bool goes_first(Place own, Place other, ConflictKind kind) const;

  MapPoint origin_;
  std::vector<Lane> lanes_;
  std::vector<Station> stations_;
  std::vector<int> lane_of_station_;
  std::vector<float> elevations_, cautious_speeds_;  // by station
  std::vector<Sweep> sweeps_;                        // by station, during construction
  std::vector<Range> swept_;  // the same: the offsets that heavy traffic covers, if there is any
  std::vector<Footprint> footprints_;    // the same
  std::vector<AdjacentPlace> oncoming_;  // by station; empty without two-way roads
  int oncoming_sides_ = 0;               // the sum of their sides
  std::vector<int> widened_lanes_;
  std::vector<StopLine> stop_lines_;
  std::vector<Crosswalk> crosswalks_;
  std::vector<TrafficLight> lights_;
  TrackScale track_scale_;
  float widest_half_width_ = 0, reach_ = 0;
  bool is_network_ = false, has_tight_bends_ = false;
  bool has_levels_ = false;  // whether any two places may be separated
  Grid station_grid_, crosswalk_grid_;
  RoadEdges edges_;
};

}  // namespace lanewise
