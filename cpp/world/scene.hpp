// A scene: all that is constant about a family of episodes. Any number of worlds share one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "world/imperfections.hpp"
#include "world/pinning.hpp"
#include "world/traffic.hpp"

namespace lanewise {

struct TrafficPolicy;  // batch/learned_traffic.hpp
struct SelfPlay;       // simulation/self_play.hpp

// An agent file that drives a share of the generated cars.
struct TrafficAgent {
  std::shared_ptr<const TrafficPolicy> policy;
  float share;
  int memory_size;  // numbers that a recurrent policy keeps for each car
};

struct Scene {
  std::shared_ptr<const Map> map;
  std::shared_ptr<const Traffic> traffic;
  double substep = 0.05;  // s; the longest that a sub-step may be
  Imperfections imperfections = {};
  std::vector<TrafficAgent> agents = {};
  std::optional<Pinning> pinning = {};             // if given, every seed starts its episode
  std::shared_ptr<const SelfPlay> self_play = {};  // null if the ego is the only player

  // Whether recorded vehicles wait for those in their way. Among players they have to, since
  // a player does not keep to the recording.
  bool has_reactive_recording() const { return traffic->recording.is_reactive || self_play; }
};

}  // namespace lanewise
