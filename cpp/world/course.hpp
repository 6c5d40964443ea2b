// A way through the plane, by time and by distance.
#pragma once

#include <algorithm>
#include <vector>

#include "world/kinematics.hpp"

namespace lanewise {

struct Frame {
  double time;
  Motion<float> motion;
  float distance;  // m since the first frame
};

struct Course {
  std::vector<Frame> frames;  // at least one; neither times nor distances fall

  void extend(double time, Motion<float> motion) {
    const Frame last = frames.empty() ? Frame{time, motion, 0} : frames.back();
    const float step = std::hypot(motion.x - last.motion.x, motion.y - last.motion.y);
    frames.push_back({time, motion, last.distance + step});
  }

  // The frame at which `key` has the given value, interpolated. It stays within the course.
  template <class Key>
  Frame frame_at(Key Frame::* key, Key value) const {
    const auto later = std::ranges::lower_bound(frames, value, {}, key);
    if (later == frames.begin()) return frames.front();
    if (later == frames.end()) return frames.back();
    const Frame &from = later[-1], &to = *later;
    return between(from, to, static_cast<float>((value - from.*key) / (to.*key - from.*key)));
  }

  static Frame between(const Frame& from, const Frame& to, float share) {
    const auto mix = [&](float a, float b) { return a + share * (b - a); };
    const auto &a = from.motion, &b = to.motion;
    return {from.time + share * (to.time - from.time),
            {mix(a.x, b.x), mix(a.y, b.y), a.heading + share * wrap_angle(b.heading - a.heading),
             mix(a.speed, b.speed)},
            mix(from.distance, to.distance)};
  }
};

}  // namespace lanewise
