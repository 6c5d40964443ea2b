// Turns lane descriptions into the tables that the step loop reads.
#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>
#include <stdexcept>

#include "map/car.hpp"
#include "map/center_line.hpp"
#include "map/map.hpp"
#include "runtime/interruption.hpp"

namespace lanewise {

Map::Map(const std::vector<LaneDescription>& lanes, const Outline& outline, MapPoint origin,
         const Widen& widen, const SignalDescription& signals, bool has_heavy_traffic)
    : origin_(origin) {
  if (lanes.empty()) throw std::invalid_argument("a map needs at least one lane");
  for (const LaneDescription& description : lanes) add_lane(description);
  lay_tracks();

  std::vector<Bounds> points;
  for (const Station& each : stations_) points.push_back({each.point, each.point});
  station_grid_ = Grid(points);
  // The search for conflicts takes the square of this. A lane brings a quarter.
  constexpr float kDensest = 40;
  if (station_grid_.peak_density() > kDensest)
    throw std::invalid_argument("more than about 150 lanes lie on top of one another");

  edges_ = edges_of(outline);

  const auto for_each_lane = [&](void (Map::*stage)(int)) {
    for (int index = 0; index < lane_count(); ++index) {
      allow_interruption();
      (this->*stage)(index);
    }
  };
  for (int index = 0; index < lane_count(); ++index) {
    for (int successor : lanes_[index].successors) {
      lanes_.at(successor).predecessors.push_back(index);
    }
    for (int other : lanes[index].separated_from) {
      lanes_[index].separated_from.push_back(other);
      lanes_.at(other).separated_from.push_back(index);
      has_levels_ = true;
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(elevations_);
  has_levels_ |= highest - lowest >= kHeadroom;
  cautious_speeds_.assign(stations_.size(), kInfinity);
  sweeps_.resize(stations_.size());
  for_each_lane(&Map::rate_bends);
  for_each_lane(&Map::choose_guide_offset);
  if (widen) widen_road(widen);
  for_each_lane(&Map::mark_blocked_stations);
  for_each_lane(&Map::mark_wide_turn);
  for (int index = 0; index < lane_count(); ++index) {
    link_neighbours(index, kLeft, lanes[index].left);
    link_neighbours(index, kRight, lanes[index].right);
    mark_solid_lines(index, kLeft, lanes[index].solid_left);
    mark_solid_lines(index, kRight, lanes[index].solid_right);
  }
  for_each_lane(&Map::find_oncoming);
  add_signals(signals);
  for_each_lane(&Map::mark_dead_end);

  // What lies ahead spreads upstream until nothing changes.
  std::deque<int> pending(lanes.size());
  std::iota(pending.begin(), pending.end(), 0);
  for (; !pending.empty(); pending.pop_front()) {
    const std::vector<int>& upstream = lanes_[pending.front()].predecessors;
    if (look_ahead(pending.front()))
      pending.insert(pending.end(), upstream.begin(), upstream.end());
  }
  for_each_lane(&Map::choose_ways_on);
  if (has_heavy_traffic) {
    admit_heavy_traffic();
    for_each_lane(&Map::sweep_heavy_traffic);
  }
  for_each_lane(&Map::lay_footprints);
  for_each_lane(&Map::find_conflicts);
  footprints_ = std::vector<Footprint>();
  sweeps_ = std::vector<Sweep>();
  swept_ = std::vector<Range>();
  for_each_lane(&Map::list_lane_changes);
  for_each_lane(&Map::mark_endings);
  for_each_lane(&Map::mark_plain_stations);
  for_each_lane(&Map::summarise);
  is_network_ = std::ranges::any_of(
      lanes_, [](const Lane& each) { return !each.successors.empty() || !each.conflicts.empty(); });
  is_network_ |= !stop_lines_.empty() || !crosswalks_.empty() || !oncoming_.empty();
}

RoadEdges Map::edges_of(const Outline& outline) const {
  std::vector<Segment> segments;
  for (const auto& ring : outline) {
    for (std::size_t k = 1; k < ring.size(); ++k) {
      segments.push_back(
          {to_local(ring[k - 1][0], ring[k - 1][1]), to_local(ring[k][0], ring[k][1])});
    }
  }
  return RoadEdges(segments);
}

void Map::add_lane(const LaneDescription& description) {
  const CenterLine line(description);
  const double length = line.length();
  const int intervals = max(1, static_cast<int>(std::ceil(length - 1e-6)));
  const double spacing = length / intervals;

  Lane& added = lanes_.emplace_back();
  added.length = static_cast<float>(length);
  added.speed_limit = description.speed_limit;
  added.stations_per_metre = static_cast<float>(1 / spacing);
  added.first_station = static_cast<int>(stations_.size());
  added.station_count = intervals + 1;
  added.successors = description.successors;
  added.priority = description.priority;
  // Beside another lane, a narrow stretch is a taper. By itself, as in a junction, it may well be
  // driven.
  const bool has_neighbour = description.left != kNone || description.right != kNone;
  const auto widest = static_cast<float>(std::ranges::max(description.width));
  const float narrowest = has_neighbour ? clamp(widest - 0.1f, kDefaultCar.width, kNarrowestLane)
                                        : kDefaultCar.width / 2;

  for (int k = 0; k <= intervals; ++k) {
    const double s = k * spacing, before = max(s - 0.5, 0.0), after = min(s + 0.5, length);
    const CenterLine::Sample sample = line.at(s);
    const auto [cos, sin] = cos_sin(line.heading(s));
    Station& made = stations_.emplace_back();
    made.point = to_local(sample.x, sample.y);
    made.tangent = {static_cast<float>(cos), static_cast<float>(sin)};
    made.s = static_cast<float>(s);
    made.curvature =
        static_cast<float>((line.heading(after) - line.heading(before)) / (after - before));
    made.half_width = static_cast<float>(sample.width / 2);
    if (sample.width < narrowest) made.flags = kBlocked;
    elevations_.push_back(static_cast<float>(sample.elevation));
    widest_half_width_ = max(widest_half_width_, made.half_width);
    reach_ = max(reach_, max(std::abs(made.point.x), std::abs(made.point.y)));
    lane_of_station_.push_back(lane_count() - 1);
  }
}

void Map::lay_tracks() {
  constexpr double kGap = kSightRange + 2 * kTrackOverrun + 6;  // m
  constexpr float kCoarsest = 32;                               // for each metre
  double total = kGap;
  for (const Lane& each : lanes_) total += each.length + kGap;
  auto& [per_metre, metres_each] = track_scale_;
  for (; total * per_metre > kOffTrack; per_metre /= 2, metres_each *= 2) {
    if (per_metre <= kCoarsest) throw std::invalid_argument("the map has too many lanes");
  }
  double end = 0;
  for (Lane& each : lanes_) {
    each.track_start = static_cast<Track>(per_metre * kGap + end);
    end = each.track_start + double{per_metre} * each.length;
  }
}

void Map::link_neighbours(int index, int side, int neighbour) {
  if (neighbour == kNone) return;
  constexpr float kReach = 30, kSlack = 0.5f, kSeam = 0.05f;  // m
  const float length = lanes_.at(neighbour).length;
  const auto nearest_to = [&](Vector point) {
    Place nearest;
    float least = kReach;
    station_grid_.near(around(point, {kReach, kReach}), [&](int other) {
      if (lane_of_station_[other] != neighbour) return;
      if (const float distance = norm(stations_[other].point - point); distance < least) {
        least = distance;
        nearest = {neighbour, stations_[other].s};
      }
    });
    return nearest;
  };
  Place guess;  // from the station before, as long as the lanes run alongside
  for (Station& here : mutable_stations(index)) {
    if (!guess && !(guess = nearest_to(here.point))) continue;
    const auto [place, offset, tangent] = project_from(guess, here.point);
    const float between = std::abs(offset) - here.half_width - station(place).half_width;
    const bool alongside = place.s > -kSlack && place.s < length + kSlack && between < kSlack;
    guess = alongside ? place : Place{};
    // Lanes that fan out from one point may cross before they part.
    if (!alongside || dot(tangent, here.tangent) < 0 ||
        static_cast<float>(side) * offset > here.half_width) {
      continue;
    }
    here.neighbours[side == kLeft] = {place, -offset};
    const Box across{here.point - 0.5f * offset * left_of(tangent), tangent, 0,
                     std::abs(offset) / 2};
    const bool is_parted = between > kSeam && edges_.touch(across);
    if (!(station(place).flags & kBlocked) && !is_parted) here.flags |= open_towards(side);
  }
}

void Map::list_lane_changes(int index) {
  for (int side : {kLeft, kRight}) {
    std::optional<LaneChange> first;
    int into = kNone;
    for (const Station& here : stations(index)) {
      if (!(here.flags & open_towards(side)) || (first && first->is_calm)) continue;
      const Place there = here.beside(side).place;
      const bool is_calm = !(here.flags & solid_towards(side)) &&
                           has_changing_room({index, here.s}) && has_changing_room(there);
      if (!first || is_calm) first = {index, side, there.s, there.s - here.s, is_calm};
      into = there.lane;
    }
    if (!first) continue;
    for (const Station& here : stations(index) | std::views::reverse) {
      if (here.flags & solid_towards(side)) {
        first->solid_from = here.s;
      } else if (here.flags & open_towards(side)) {
        break;
      }
    }
    if (!first->is_calm) first->solid_from = kInfinity;  // there is no lawful way
    lanes_[into].changes_into.push_back(*first);
  }
}

void Map::summarise(int index) {
  Lane& own = lanes_[index];
  if (own.successors.size() == 1) own.sole_successor = own.successors.front();
  if (own.predecessors.size() == 1) own.sole_predecessor = own.predecessors.front();
  own.forks = own.successors.size() > 1;
  own.start_speed = stations(index).front().curve_speed;
  for (const Conflict& conflict : own.conflicts) {
    own.conflicts_from = min(own.conflicts_from, conflict.from);
    own.conflicts_to = max(own.conflicts_to, conflict.to);
  }
}

bool Map::is_eventful(int index, const Station& here) const {
  constexpr float kGentleCurvature = 0.01f;  // 1/m
  constexpr float kSlack = 0.1f;             // m
  constexpr float kAhead = 5;                // m; a car's length

  const Lane& own = lane(index);
  if (std::abs(here.curvature) > kGentleCurvature || (here.flags & (kNearEnding | kTight)) ||
      std::abs(station({index, here.s + kAhead}).half_width - here.half_width) > kSlack ||
      here.s < 1 || here.s > own.length - 1) {
    return true;
  }
  bool eventful = false;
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

}  // namespace lanewise
