// The scenes of the native tests, which have no Python to build them.
#pragma once

#include <memory>
#include <vector>

#include "simulation/spawning.hpp"

namespace lanewise {

// Three lanes around a wide bend, with 21 vehicles that stay around the ego.
inline Scene highway() {
  constexpr int kLanes = 3, kLength = 1700;
  constexpr double kRadius = 2000, kWidth = 3.5;
  const auto line = [&](double offset) {
    std::vector<MapPoint> points;
    for (int s = 0; s <= kLength; ++s) {
      const auto [cos, sin] = cos_sin(s / kRadius);
      points.push_back({(kRadius - offset) * sin, kRadius - (kRadius - offset) * cos});
    }
    return points;
  };
  std::vector<LaneDescription> lanes;
  std::vector<Goal::Section> finish;
  Traffic traffic{{}, {}, {30, 60}, {18, 26}, {}, Window{110, 205}};
  traffic.drivers = {Range{18, 26}, {},        {1, 1.8f},    {1.5f, 2.5f}, {1.2f, 2.2f},
                     {1.5f, 2.5f},  {0, 0.4f}, {0.1f, 0.4f}, {2, 4},       0.3f};
  for (int k = 0; k < kLanes; ++k) {
    lanes.push_back({line(k * kWidth),
                     std::vector(kLength + 1, kWidth),
                     std::vector(kLength + 1, 0.0),
                     33,
                     {},
                     k + 1 < kLanes ? k + 1 : kNone,
                     k - 1});
    finish.push_back({k, 1180, 1210});
    traffic.platoons.push_back({k, 70, 1600, 7, true, 180});
  }
  std::vector<MapPoint> ring = line(-kWidth / 2);
  const std::vector<MapPoint> left_edge = line((kLanes - 0.5) * kWidth);
  ring.insert(ring.end(), left_edge.rbegin(), left_edge.rend());
  ring.push_back(ring.front());
  const auto map = std::make_shared<Map>(lanes, std::vector(1, ring), MapPoint{});
  traffic.trips = {{std::make_shared<Goal>(map, finish, std::vector<Goal::Arrival>(1)), 40}};
  return {map, std::make_shared<Traffic>(traffic), 0.2};
}

// Two lanes that cross, with scattered cars, a reactive recorded one, and an imperfect ego.
inline Scene crossing() {
  const auto lane = [](MapPoint from, MapPoint to) {
    return LaneDescription{{from, to}, {4, 4}, {0, 0}, 14, {}, kNone, kNone};
  };
  const std::vector<MapPoint> ring{{-100, -2}, {-2, -2},  {-2, -100}, {2, -100}, {2, -2},
                                   {100, -2},  {100, 2},  {2, 2},     {2, 100},  {-2, 100},
                                   {-2, 2},    {-100, 2}, {-100, -2}};
  const auto map =
      std::make_shared<Map>(std::vector{lane({-100, 0}, {100, 0}), lane({0, -100}, {0, 100})},
                            std::vector(1, ring), MapPoint{});
  Traffic traffic = *highway().traffic;
  traffic.platoons.clear();
  traffic.window.reset();
  traffic.speed = {0, 10};
  const std::vector<Goal::Section> finish{{0, 150, 170}};
  traffic.trips = {
      {std::make_shared<Goal>(map, finish, std::vector<Goal::Arrival>(1)), 20, {}, {{0, 40}}}};
  traffic.scatter = {6, free_places(*map), {{0, 2}, {1, 2}}};
  Course course;
  course.frames = {{1, {-95, 0, 0, 9}, 0}, {21, {85, 0, 0, 9}, 180}};
  traffic.recording = {{{course, 1000, {}, kNone}}, true};
  return {map, std::make_shared<Traffic>(traffic), 0.2, {0.2f, 0.1f, 2}};
}

}  // namespace lanewise
