#include "map/goal.hpp"

#include <queue>
#include <tuple>

namespace lanewise {

Goal::Goal(std::shared_ptr<const Map> map, const std::vector<Section>& sections)
    : map_(std::move(map)), ways_(map_->lane_count()) {
  // The lane changes that lead into each lane, taken at the first station that allows them.
  struct Entry {
    int from_lane, side;
    float s_gained;
  };
  std::vector<std::vector<Entry>> entries(ways_.size());
  for (int lane = 0; lane < map_->lane_count(); ++lane) {
    for (int side : {kLeft, kRight}) {
      for (const Station& station : map_->stations(lane)) {
        if (const Place into = station.beside(side).place) {
          entries[into.lane].push_back({lane, side, into.s - station.s});
          break;
        }
      }
    }
  }

  // Dijkstra's search back from the goal: the fewest lane changes first, then the shortest way.
  using Candidate = std::tuple<int, float, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> open;
  std::vector<bool> settled(ways_.size());
  const auto offer = [&](int lane, int changes, float distance, int side, int successor) {
    Way& way = ways_[lane];
    const bool better = std::tie(changes, distance) < std::tie(way.changes, way.from_start);
    if (settled[lane] || way.from < kInfinity || (reachable(lane) && !better)) return;
    way = {kInfinity, kInfinity, distance, changes, side, successor};
    open.emplace(changes, distance, lane);
  };
  for (const auto [lane, from, to] : sections) {
    ways_.at(lane) = {from, to, from};
    open.emplace(0, from, lane);
  }
  while (!open.empty()) {
    const int lane = std::get<2>(open.top());
    open.pop();
    if (settled[lane]) continue;
    settled[lane] = true;
    const Way way = ways_[lane];
    for (int before : map_->lane(lane).predecessors) {
      offer(before, way.changes, way.from_start + map_->lane(before).length, way.side, lane);
    }
    for (const auto [from_lane, side, s_gained] : entries[lane]) {
      offer(from_lane, way.changes + 1, way.from_start - s_gained, side, kNone);
    }
  }
}

}  // namespace lanewise
