// Turns lane descriptions into the tables that the step loop reads.
#include <algorithm>
#include <deque>
#include <numeric>
#include <stdexcept>

#include "map/map.hpp"

namespace lanewise {

namespace {

constexpr float kCurveAcceleration = 2.5f;  // m/s^2 sideways that drivers accept in a bend
constexpr float kCurveBraking = 1.5f;       // m/s^2 with which they slow down for it

constexpr float kOutlasts = 5;  // m by which a neighbour goes on past a dead end

struct Sample {
  double x, y, width;
};

std::vector<double> distances_along(const std::vector<MapPoint>& line) {
  std::vector<double> distances{0};
  for (std::size_t k = 1; k < line.size(); ++k) {
    const double step = std::hypot(line[k][0] - line[k - 1][0], line[k][1] - line[k - 1][1]);
    distances.push_back(distances.back() + step);
  }
  return distances;
}

Sample sample_at(const LaneDescription& lane, const std::vector<double>& distances, double s) {
  const auto k =
      std::upper_bound(distances.begin() + 1, distances.end() - 1, s) - distances.begin();
  const double span = distances[k] - distances[k - 1];
  const double share = span > 0 ? (s - distances[k - 1]) / span : 0;
  return {std::lerp(lane.center[k - 1][0], lane.center[k][0], share),
          std::lerp(lane.center[k - 1][1], lane.center[k][1], share),
          std::lerp(lane.width[k - 1], lane.width[k], share)};
}

bool contains(const std::vector<int>& lanes, int lane) {
  return std::ranges::find(lanes, lane) != lanes.end();
}

bool share_any(const std::vector<int>& a, const std::vector<int>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace

Map::Map(const std::vector<LaneDescription>& lanes,
         const std::vector<std::vector<MapPoint>>& outline, MapPoint origin)
    : origin_(origin) {
  if (lanes.empty()) throw std::invalid_argument("a map needs at least one lane");
  for (const LaneDescription& description : lanes) add_lane(description);

  std::vector<Bounds> points;
  for (const Station& each : stations_) points.push_back({each.point, each.point});
  station_grid_ = Grid(points);

  for (int index = 0; index < lane_count(); ++index) {
    for (int successor : lanes_[index].successors)
      lanes_.at(successor).predecessors.push_back(index);
    link_neighbours(index, kLeft, lanes[index].left);
    link_neighbours(index, kRight, lanes[index].right);
  }
  for (int index = 0; index < lane_count(); ++index) {
    mark_dead_end(index);
    find_conflicts(index);
  }

  // What lies ahead spreads upstream until nothing changes.
  std::deque<int> pending(lanes.size());
  std::iota(pending.begin(), pending.end(), 0);
  for (; !pending.empty(); pending.pop_front()) {
    const std::vector<int>& upstream = lanes_[pending.front()].predecessors;
    if (look_ahead(pending.front()))
      pending.insert(pending.end(), upstream.begin(), upstream.end());
  }
  for (int index = 0; index < lane_count(); ++index) mark_plain_stations(index);

  std::vector<Segment> segments;
  for (const auto& ring : outline) {
    for (std::size_t k = 1; k < ring.size(); ++k) {
      segments.push_back(
          {to_local(ring[k - 1][0], ring[k - 1][1]), to_local(ring[k][0], ring[k][1])});
    }
  }
  edges_ = RoadEdges(segments);
}

void Map::add_lane(const LaneDescription& description) {
  const std::vector<double> distances = distances_along(description.center);
  const double length = distances.back();
  if (!(length > 0 && length < 1e6) || description.width.size() != description.center.size()) {
    throw std::invalid_argument("a lane needs a length, and a width at each point");
  }
  const int intervals = max(2, static_cast<int>(std::ceil(length - 1e-6)));
  const double spacing = length / intervals;

  std::vector<Sample> samples;
  std::vector<double> chords;  // the heading from each sample to the next
  for (int k = 0; k <= intervals; ++k) {
    samples.push_back(sample_at(description, distances, k * spacing));
    if (k == 0) continue;
    chords.push_back(std::atan2(samples[k].y - samples[k - 1].y, samples[k].x - samples[k - 1].x));
  }

  constexpr double kTrackGap = kSightRange + 2 * kTrackOverrun + 6;  // m
  const double track_start =
      kTrackPerMetre * kTrackGap +
      (lanes_.empty() ? 0.0
                      : lanes_.back().track_start + double{kTrackPerMetre} * lanes_.back().length);
  if (track_start + kTrackPerMetre * (length + kTrackGap) > kOffTrack) {
    throw std::invalid_argument("the map has too many lanes");
  }

  Lane& added = lanes_.emplace_back();
  added.track_start = static_cast<Track>(track_start);
  added.length = static_cast<float>(length);
  added.speed_limit = description.speed_limit;
  added.stations_per_metre = static_cast<float>(1 / spacing);
  added.first_station = static_cast<int>(stations_.size());
  added.station_count = intervals + 1;
  added.successors = description.successors;
  if (!added.successors.empty()) added.next_join = added.length;

  for (int k = 0; k <= intervals; ++k) {
    const int inner = clamp(k, 1, intervals - 1);  // the ends carry on their neighbour's bend
    const double turn = wrap_angle(chords[inner] - chords[inner - 1]);
    const auto [cos, sin] = cos_sin(chords[inner - 1] + (0.5 + k - inner) * turn);
    Station& made = stations_.emplace_back();
    made.point = to_local(samples[k].x, samples[k].y);
    made.tangent = {static_cast<float>(cos), static_cast<float>(sin)};
    made.s = static_cast<float>(k * spacing);
    made.curvature = static_cast<float>(turn / spacing);
    made.half_width = static_cast<float>(samples[k].width / 2);
    widest_half_width_ = max(widest_half_width_, made.half_width);
    lane_of_station_.push_back(lane_count() - 1);
  }
}

void Map::link_neighbours(int index, int side, int neighbour) {
  if (neighbour == kNone) return;
  constexpr float kReach = 12, kSlack = 0.5f;  // m
  const float length = lanes_.at(neighbour).length;
  for (Station& here : mutable_stations(index)) {
    float nearest = kInfinity;
    station_grid_.near(around(here.point, {kReach, kReach}), [&](int other) {
      const float distance = norm(stations_[other].point - here.point);
      if (lane_of_station_[other] != neighbour || distance >= nearest) return;
      nearest = distance;
      const auto [place, offset, tangent] =
          project_from({neighbour, stations_[other].s}, here.point);
      const float between = std::abs(offset) - here.half_width - station(place).half_width;
      const bool alongside = place.s > -kSlack && place.s < length + kSlack && between < kSlack;
      here.neighbours[side == kLeft] = alongside ? Abreast{place, -offset} : Abreast{};
    });
    const Place found = here.beside(side).place;
    if (found && 2 * station(found).half_width >= kNarrowestLane) here.flags |= open_towards(side);
  }
}

// A lane without successors is a dead end if it narrows away or a lane beside it goes on.
// Otherwise the map ends there, and traffic drives out of it.
void Map::mark_dead_end(int index) {
  if (!lanes_[index].successors.empty()) return;
  const std::span<Station> all = mutable_stations(index);
  bool dead_end = 2 * all.back().half_width < kNarrowestLane;
  for (int side : {kLeft, kRight}) {
    Place place = all.back().beside(side).place;
    for (int hops = 0; place && hops < lane_count(); ++hops, place = beside(place, side).place) {
      const Lane& neighbour = lane(place.lane);
      dead_end |= !neighbour.successors.empty() || neighbour.length - place.s > kOutlasts;
    }
  }
  if (dead_end) all.back().room = 0;
}

// Fills in `room` and `curve_speed` from the lane's end back. Says whether its start changed.
bool Map::look_ahead(int index) {
  const std::span<Station> all = mutable_stations(index);
  const Station before = all.front();
  float room = all.back().room, speed = kInfinity;
  if (!lanes_[index].successors.empty()) {
    room = 0;
    for (int successor : lanes_[index].successors) {
      room = max(room, stations(successor).front().room);
      speed = min(speed, stations(successor).front().curve_speed);
    }
  }
  float s = all.back().s;
  for (auto here = all.rbegin(); here != all.rend(); s = here->s, ++here) {
    // The taper before a dead end is no room to drive in.
    room = room == 0 && 2 * here->half_width < kNarrowestLane ? 0 : room + (s - here->s);
    speed = std::sqrt(min(square(speed) + 2 * kCurveBraking * (s - here->s),
                          kCurveAcceleration / std::abs(here->curvature)));
    here->room = room;
    here->curve_speed = speed;
  }
  return all.front().room < before.room || all.front().curve_speed < before.curve_speed - 0.01f;
}

bool Map::is_eventful(int index, const Station& here) const {
  constexpr float kGentleCurvature = 0.01f;  // 1/m
  constexpr float kSlack = 0.1f;             // m
  constexpr float kAhead = 5;                // m; a car's length

  const Lane& own = lane(index);
  bool eventful =
      std::abs(here.curvature) > kGentleCurvature || here.room < kSightRange ||
      std::abs(station({index, here.s + kAhead}).half_width - here.half_width) > kSlack ||
      here.s < 1 || here.s > own.length - 1;
  for (int side : {kLeft, kRight}) {
    eventful |= here.beside(side).place && room(here.beside(side).place) < kSightRange;
  }
  const float reach = here.half_width + widest_half_width_ + 1;
  station_grid_.near(around(here.point, {reach, reach}), [&](int at) {
    const Station& other = stations_[at];
    if (lane_of_station_[at] == index && std::abs(other.s - here.s) < 2 * reach) return;
    eventful |= norm(other.point - here.point) < here.half_width + other.half_width - kSlack;
  });
  return eventful;
}

void Map::mark_plain_stations(int index) {
  const int margin = static_cast<int>(std::ceil(kPlainMargin * lane(index).stations_per_metre));
  const std::span<Station> all = mutable_stations(index);
  const int count = lane(index).station_count;
  for (Station& here : all) here.flags |= kPlain;
  for (int k = 0; k < count; ++k) {
    if (!is_eventful(index, all[k])) continue;
    for (int near = max(k - margin, 0); near < min(k + margin + 1, count); ++near) {
      all[near].flags &= ~kPlain;
    }
  }
}

void Map::find_conflicts(int index) {
  Lane& own = lanes_[index];
  const auto add = [&](float s, Place other) {
    const auto same = [&](const Conflict& known) {
      return known.other.lane == other.lane && std::abs(known.s - s) < 2;
    };
    if (std::ranges::none_of(own.conflicts, same)) own.conflicts.push_back({s, other});
  };
  for (int successor : own.successors) {
    for (int other : lane(successor).predecessors) {
      if (other != index) add(own.length, {other, lane(other).length});
    }
  }
  const std::span<const Station> all = stations(index);
  for (std::size_t k = 0; k + 1 < all.size(); ++k) {
    const Vector step = all[k + 1].point - all[k].point;
    station_grid_.near(around(all[k].point, {2, 2}), [&](int at) {
      const int other = lane_of_station_[at];
      const Lane& crossing = lane(other);
      if (other == index || at + 1 == crossing.first_station + crossing.station_count) return;
      // Lanes that follow, fork from or join one another touch without crossing.
      if (contains(own.successors, other) || contains(own.predecessors, other) ||
          share_any(own.predecessors, crossing.predecessors) ||
          share_any(own.successors, crossing.successors)) {
        return;
      }
      const float share =
          ray_hit(all[k].point, step, {stations_[at].point, stations_[at + 1].point});
      if (share > 1) return;
      add(std::lerp(all[k].s, all[k + 1].s, share),
          project_from({other, stations_[at].s}, all[k].point + share * step).place);
    });
  }
  std::ranges::stable_sort(own.conflicts, {}, &Conflict::s);
}

}  // namespace lanewise
