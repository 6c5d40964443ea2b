// Observers: from what a vehicle can see to named features in [-1, 1].
//
// Features are relative to the vehicle and its lanes and scaled by constants. Agent files depend
// on their meaning, so a change to one needs a new name.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

class FeatureWriter {
 public:
  explicit FeatureWriter(float* next) : next_(next) {}

  void flag(bool value) { *next_++ = value; }
  void scaled(float value, float full_scale) { *next_++ = clamp(value / full_scale, -1.0f, 1.0f); }
  // Fine near zero yet never cut off: `half_scale` gives 0.5, and infinity 1.
  void squashed(float value, float half_scale) {
    *next_++ = value == kInfinity ? 1 : value / (std::abs(value) + half_scale);
  }
  void zeros(int count) {
    for (; count > 0; --count) *next_++ = 0;
  }

 private:
  float* next_;
};

class Observer {
 public:
  virtual ~Observer() = default;

  const std::vector<std::string>& names() const { return names_; }
  int size() const { return static_cast<int>(names_.size()); }

  // Writes size() features: those of the vehicle and its lanes, then the observer's own.
  void observe(const View& view, float* features) const;

 protected:
  Observer();
  void name(const std::string& prefix, std::initializer_list<const char*> features);
  virtual void observe_surroundings(const View& view, FeatureWriter& out) const = 0;

 private:
  std::vector<std::string> names_;
};

inline constexpr int kMostObservedVehicles = 32;
inline constexpr int kMostRays = 256;

// Ranges and radii are in metres.
std::shared_ptr<Observer> frenet_observer();
std::shared_ptr<Observer> nearest_observer(int vehicles, float range);
std::shared_ptr<Observer> graph_observer(int nodes, float range, float edge_radius);
std::shared_ptr<Observer> lidar_observer(int rays, float range);

}  // namespace lanewise
