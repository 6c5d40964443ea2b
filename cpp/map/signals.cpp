#include "map/signals.hpp"

#include <algorithm>
#include <stdexcept>

#include "map/car.hpp"
#include "map/map.hpp"

namespace lanewise {

TrafficLight::TrafficLight(const std::vector<std::pair<LightState, double>>& cycle, double offset)
    : offset_(offset) {
  if (cycle.empty()) throw std::invalid_argument("a light needs a cycle");
  double end = 0, next_red = kInfinity;
  for (const auto& [state, seconds] : cycle) {
    if (state == LightState::kRed) next_red = min(next_red, end);
    phases_.push_back({state, end += seconds, 0});
  }
  next_red += end;
  for (auto k = std::ssize(phases_) - 1; k >= 0; --k) {
    if (phases_[k].state == LightState::kRed) next_red = phases_[k].end - cycle[k].second;
    phases_[k].next_red = next_red;
  }
}

Aspect TrafficLight::at(double time) const {
  constexpr double kRounding = 1e-6;  // s; a state holds from the very moment of its start
  const double length = phases_.back().end, since = time - offset_ + kRounding;
  const double within = since - length * std::floor(since / length);
  const Phase& phase =
      *std::ranges::upper_bound(phases_.begin(), phases_.end() - 1, within, {}, &Phase::end);
  return {phase.state, static_cast<float>(max(phase.next_red - within, 0.0))};
}

void Map::add_signals(const SignalDescription& signals) {
  lights_ = signals.lights;
  stop_lines_ = signals.stop_lines;
  for (int index = 0; index < std::ssize(stop_lines_); ++index) {
    Lane& own = lanes_.at(stop_lines_[index].lane);
    own.stop_lines.push_back(index);
    own.has_stop_lines = true;
    std::ranges::stable_sort(own.stop_lines, {}, [&](int each) { return stop_lines_[each].s; });
  }

  std::vector<Bounds> areas;
  for (const auto& [start, end, width, light] : signals.crosswalks) {
    const Vector from = to_local(start[0], start[1]), span = to_local(end[0], end[1]) - from;
    const Box area{from + 0.5f * span, (1 / norm(span)) * span, norm(span) / 2, width / 2};
    const int index = static_cast<int>(crosswalks_.size());
    for (const LanePassage& each : passages_over(area, kDefaultCar.width / 2)) {
      std::vector<CrosswalkPassage>& passages = lanes_[each.lane].crosswalks;
      passages.push_back({index, each.from, each.to});
      std::ranges::stable_sort(passages, {}, &CrosswalkPassage::from);
    }
    crosswalks_.push_back({area, light});
    areas.push_back(area.bounds());
  }
  if (!areas.empty()) crosswalk_grid_ = Grid(areas);
}

int Map::crosswalk_at(Vector point, float past_ends) const {
  constexpr float kBeside = 0.7f;  // m; people stray from the stripes
  int found = kNone;
  float nearest = kInfinity;
  crosswalk_grid_.near(around(point, {past_ends + kBeside, past_ends + kBeside}), [&](int index) {
    const Box& area = crosswalks_[index].area;
    const Vector local = in_frame(area.direction, point - area.center);
    if (std::abs(local.x) < area.half_length + past_ends &&
        std::abs(local.y) < min(area.half_width + kBeside, nearest)) {
      nearest = std::abs(local.y);
      found = index;
    }
  });
  return found;
}

LanePassages Map::passages_over(const Box& area, float half_width) const {
  constexpr float kHalfStation = 0.5f, kSwing = 0.6f;  // m; the second is added in tight bends
  LanePassages found;
  const float reach = half_width + kSwing + kHalfStation;
  const Bounds bounds = area.bounds();
  station_grid_.near(
      {bounds.low - Vector{reach, reach}, bounds.high + Vector{reach, reach}}, [&](int at) {
        const Station& here = stations_[at];
        const Vector local = in_frame(area.direction, here.point - area.center);
        if (std::abs(local.y) > area.half_width + reach ||
            std::abs(local.x) > area.half_length + reach)
          return;
        const float swing = here.flags & kTight ? kSwing : 0;
        if (overlap(area, Box{here.point, here.tangent, kHalfStation, half_width + swing}))
          found.include(lane_of_station_[at], here.s - kHalfStation, here.s + kHalfStation);
      });
  return found;
}

}  // namespace lanewise
