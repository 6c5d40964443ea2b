#include "map/goal.hpp"

#include <algorithm>
#include <queue>
#include <stdexcept>
#include <unordered_set>
#include <utility>

namespace lanewise {

namespace {

// Penalties, as metres of detour.
constexpr float kChangeCost = 40;
constexpr float kHastyChangeCost = 2'000;  // on top, where rule-based drivers make no change
constexpr float kBlockedCost = 10'000;
constexpr float kMostEasyCost = 400;
constexpr float kDelayCost = 0.05f;  // for each metre by which a change is put off

constexpr float kLeastChangingRoom = 13;  // m for each of several changes in a row
constexpr float kPastSection = 6;  // m; a change is made once the rear axle is across the line

// Up to so many, a table of all lanes is small enough for every goal, and spares a search.
constexpr int kMostLanesInTable = 256;

bool within(Range range, double value) {
  constexpr double kTolerance = 1e-4;
  return value >= range.low - kTolerance && value <= range.high + kTolerance;
}

bool within_angles(Range range, float angle) {
  const float middle = (range.low + range.high) / 2;
  return std::abs(wrap_angle(angle - middle)) <= range.high - middle;
}

}  // namespace

Goal::Goal(std::shared_ptr<const Map> map, const std::vector<Section>& sections,
           std::vector<Arrival> arrivals, const std::vector<int>& via, float horizon)
    : map_(std::move(map)),
      sections_(sections),
      arrivals_(std::move(arrivals)),
      needs_section_(!sections.empty()),
      names_place_(needs_section_) {
  for (const Arrival& arrival : arrivals_) {
    top_speed_ = max(top_speed_, arrival.speed.high);
    needs_section_ &= !arrival.area && !arrival.is_anywhere;
    names_place_ &= !arrival.is_anywhere;
  }
  const std::unordered_map<int, Way> found = find_ways(via, horizon);
  if (horizon < kInfinity) {
    for (const auto& entry : found) lanes_.push_back(entry.first);
    std::ranges::sort(lanes_);
    is_sparse_ = !lanes_.empty() && map_->lane_count() > kMostLanesInTable;
  }
  if (is_sparse_) {
    for (int lane : lanes_) ways_.push_back(found.at(lane));
    ways_.emplace_back();
  } else {
    ways_.resize(map_->lane_count());
    for (const auto& [lane, way] : found) ways_.at(lane) = way;
  }
}

bool Goal::is_reached(bool in_section, const Box& body, float speed, double time) const {
  return std::ranges::any_of(arrivals_, [&](const Arrival& arrival) {
    return (arrival.area || in_section || !names_place_) && within(arrival.time, time) &&
           within(arrival.speed, speed) &&
           (!arrival.heading || within_angles(*arrival.heading, angle_of(body.direction))) &&
           (!arrival.area || arrival.area->enclose(body.center));
  });
}

bool Goal::is_easy(Place place) const {
  const Way& way = way_from(place.lane);
  return way.cost - way.from_start < kMostEasyCost &&
         min(last_chance(place), distance(place)) >
             kChangeCost * static_cast<float>(std::abs(way.changes));
}

// Dijkstra's search back from the goal.
std::unordered_map<int, Goal::Way> Goal::find_ways(const std::vector<int>& via,
                                                   float horizon) const {
  using Candidate = std::pair<float, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> open;
  struct Node {
    Way way;
    float cost_onwards = kInfinity;  // by way of the best successor
    bool is_settled = false;
    bool keeps_lane = false;  // all the way to the goal
  };
  std::unordered_map<int, Node> nodes(horizon == kInfinity ? map_->lane_count() : 0);
  const std::unordered_set<int> allowed(via.begin(), via.end());
  const auto offer = [&](int lane, float distance, float cost, int changes, bool keeps_lane,
                         float last_chance = kInfinity) {
    Node& node = nodes[lane];
    Way& way = node.way;
    if (node.is_settled || way.from < kInfinity || cost >= way.cost) return;
    if (!allowed.empty() && !allowed.contains(lane)) return;
    way.from_start = distance;
    way.cost = cost;
    way.changes = changes;
    way.last_chance = last_chance;
    node.keeps_lane = keeps_lane;
    open.emplace(cost, lane);
  };
  for (const auto [lane, from, to] : sections_) {
    if (lane < 0 || lane >= map_->lane_count()) throw std::out_of_range("no such lane");
    nodes[lane].way = {from, to, from, from};
    nodes[lane].keeps_lane = true;
    open.emplace(from, lane);
  }

  while (!open.empty()) {
    const int lane = open.top().second;
    open.pop();
    auto& [way, cost_onwards, is_settled, keeps_lane] = nodes[lane];
    if (std::exchange(is_settled, true)) continue;
    if (way.changes != 0) {
      const bool can_wait = cost_onwards < way.cost + 2 * kChangeCost &&
                            nodes[way.successor].way.changes * way.changes > 0;
      way.last_chance =
          min(way.last_chance,
              map_->lane(lane).length + (can_wait ? nodes[way.successor].way.last_chance : 0));
    }

    for (int before : map_->lane(lane).predecessors) {
      if (way.from_start > horizon) break;
      const Lane& along = map_->lane(before);
      // A branch that is a dead end will do if the goal lies in it.
      const bool passable =
          map_->stations(before)[along.station_count / 2].room > along.length / 2 &&
          ((keeps_lane && !map_->lane(lane).is_wide_turn) ||
           std::ranges::count(along.ways_on, lane) > 0);
      const float cost = way.cost + along.length * (1 + (way.changes != 0 ? kDelayCost : 0)) +
                         (passable ? 0 : kBlockedCost);
      if (cost >= nodes[before].cost_onwards) continue;
      nodes[before].cost_onwards = cost;
      nodes[before].way.successor = lane;
      // A coming change is announced only where it cannot be taken for a call to change now.
      const bool has_lane_there =
          way.changes != 0 && std::ranges::any_of(map_->stations(before), [&](const Station& at) {
            return at.flags & open_towards(way.changes > 0 ? kLeft : kRight);
          });
      offer(before, way.from_start + along.length, cost, has_lane_there ? 0 : way.changes,
            keeps_lane);
    }

    for (const auto [from_lane, side, s, s_gained, is_calm, solid_from] :
         map_->lane(lane).changes_into) {
      if (s > way.to) continue;
      const int changes = side + (side * way.changes > 0 ? way.changes : 0);
      const float needed = kLeastChangingRoom * static_cast<float>(std::abs(changes));
      // The end of a goal's section is as final as the end of a lane.
      const float end = way.to < map_->lane(lane).length - 1 ? way.to + kPastSection
                        : way.changes != 0 && way.last_chance < map_->lane(lane).length
                            ? way.last_chance
                            : kInfinity;
      const float last_chance = min(end - s_gained, solid_from);
      const bool is_at_ease = is_calm && s - s_gained + needed < last_chance &&
                              map_->distance_to_conflict({lane, s}, needed) >= needed;
      const float penalty = kChangeCost + (is_at_ease ? 0 : kHastyChangeCost);
      offer(from_lane, way.from_start - s_gained, way.cost + max(penalty - s_gained, 1.0f), changes,
            false, last_chance);
    }
  }

  std::unordered_map<int, Way> ways(nodes.size());
  for (const auto& [lane, node] : nodes) ways.emplace(lane, node.way);
  return ways;
}

}  // namespace lanewise
