// Vehicles whose motion is given.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "map/map.hpp"
#include "world/road_user.hpp"

namespace lanewise {

struct Recorded {
  struct Frame {
    double time;
    Motion<float> motion;
    float distance;  // m driven since the first frame
  };

  // The frame at which `key` has the given value, interpolated. It stays within the recording.
  template <class Key>
  Frame frame_at(Key Frame::* key, Key value) const {
    const auto later = std::ranges::lower_bound(frames, value, {}, key);
    if (later == frames.begin()) return frames.front();
    if (later == frames.end()) return frames.back();
    const Frame &from = later[-1], &to = *later;
    const auto share = static_cast<float>((value - from.*key) / (to.*key - from.*key));
    const auto mix = [&](float a, float b) { return a + share * (b - a); };
    const auto &a = from.motion, &b = to.motion;
    return {from.time + share * (to.time - from.time),
            {mix(a.x, b.x), mix(a.y, b.y), a.heading + share * wrap_angle(b.heading - a.heading),
             mix(a.speed, b.speed)},
            mix(from.distance, to.distance)};
  }

  std::int64_t id;
  RoadUserType type;
  std::vector<Frame> frames;  // at least one, by rising time
  int route;                  // to where it ends, or kNone; tells which branch of a fork it is on
};

struct Recording {
  std::vector<Recorded> vehicles;  // in the order in which they appear
  bool is_reactive = false;
};

// How far one slot's vehicle has come in its recording.
struct Playback {
  int vehicle = kNone;
  double clock = 0;  // s; the recording's time, behind which a reactive vehicle may fall
  std::optional<double> earlier_clock = {};  // before the last sub-step, if it was there by then
};

}  // namespace lanewise
