// Traffic by distance, in the observing vehicle's frame: as a list, or as a graph.
#include <array>
#include <stdexcept>

#include "learning/observer.hpp"

namespace lanewise {

namespace {

constexpr float kForwardScale = 20, kSidewaysScale = 5, kSpeedScale = 8;  // m, m, m/s
constexpr std::initializer_list<const char*> kVehicleFeatures = {
    "present",     "x",           "y",      "velocity_x", "velocity_y",
    "heading_sin", "heading_cos", "length", "width"};

// A vehicle's centre, velocity and direction relative to the observer's.
struct Relative {
  int slot;
  Vector position, velocity, direction;
};

// The observer itself, then the others within `range`, nearest first.
class Surroundings {
 public:
  Surroundings(const View& view, int most, float range) {
    const Vehicles& vehicles = view.world.vehicles;
    const Box own = vehicles.box(view.slot);
    std::array<float, kMostObservedVehicles + 2> distances;
    for (int slot = 0; slot < vehicles.slots; ++slot) {
      if (!vehicles.present(slot)) continue;
      const Vector apart = vehicles.box(slot).center - own.center;
      const float distance = slot == view.slot ? -1 : dot(apart, apart);
      if (distance > square(range) || !view.world.on_one_level(view.slot, slot)) continue;
      int at = count_;
      for (; at > 0 && distance < distances[at - 1]; --at) {
        distances[at] = distances[at - 1];
        members_[at].slot = members_[at - 1].slot;
      }
      distances[at] = distance;
      members_[at].slot = slot;
      count_ = min(count_ + 1, most);
    }
    for (int k = 0; k < count_; ++k) {
      const int slot = members_[k].slot;
      members_[k] = {
          slot, in_frame(own.direction, vehicles.box(slot).center - own.center),
          in_frame(own.direction, vehicles.velocity(slot) - vehicles.velocity(view.slot)),
          in_frame(own.direction, vehicles.direction(slot))};
    }
  }

  // Null past the last.
  const Relative* operator[](int k) const { return k < count_ ? &members_[k] : nullptr; }

 private:
  int count_ = 0;
  std::array<Relative, kMostObservedVehicles + 2> members_;  // one for the observer, one spare
};

void write_difference(Vector position, Vector velocity, FeatureWriter& out) {
  out.flag(true);
  out.squashed(position.x, kForwardScale);
  out.squashed(position.y, kSidewaysScale);
  out.squashed(velocity.x, kSpeedScale);
  out.squashed(velocity.y, kSpeedScale);
}

void write_vehicle(const View& view, const Relative* other, FeatureWriter& out) {
  if (!other) return out.zeros(kVehicleFeatures.size());
  const Body body = view.world.vehicles.body(other->slot);
  write_difference(other->position, other->velocity, out);
  out.scaled(other->direction.y, 1);
  out.scaled(other->direction.x, 1);
  out.scaled(body.length, 20);
  out.scaled(body.width, 5);
}

int checked(int count) {
  if (count < 1 || count > kMostObservedVehicles) {
    throw std::invalid_argument("an observer sees 1 to 32 vehicles");
  }
  return count;
}

class NearestObserver final : public Observer {
 public:
  NearestObserver(int vehicles, float range) : vehicles_(checked(vehicles)), range_(range) {
    for (int k = 0; k < vehicles_; ++k) name("vehicle_" + std::to_string(k), kVehicleFeatures);
  }

 private:
  void observe_surroundings(const View& view, FeatureWriter& out) const override {
    const Surroundings near(view, 1 + vehicles_, range_);
    for (int k = 1; k <= vehicles_; ++k) write_vehicle(view, near[k], out);
  }

  int vehicles_;
  float range_;
};

class GraphObserver final : public Observer {
 public:
  GraphObserver(int nodes, float range, float edge_radius)
      : nodes_(checked(nodes)), range_(range), edge_radius_(edge_radius) {
    for (int k = 0; k < nodes_; ++k) name("node_" + std::to_string(k), kVehicleFeatures);
    for (int from = 0; from < nodes_; ++from) {
      for (int to = 0; to < nodes_; ++to) {
        name("edge_" + std::to_string(from) + "_" + std::to_string(to),
             {"present", "x", "y", "velocity_x", "velocity_y"});
      }
    }
  }

 private:
  void observe_surroundings(const View& view, FeatureWriter& out) const override {
    const Surroundings near(view, nodes_, range_);
    for (int k = 0; k < nodes_; ++k) write_vehicle(view, near[k], out);
    for (int from = 0; from < nodes_; ++from) {
      for (int to = 0; to < nodes_; ++to) {
        const Relative *a = near[from], *b = near[to];
        // The observer is joined to all that it sees, so that no node is cut off from it.
        if (a && b && a != b &&
            (from == 0 || to == 0 || norm(b->position - a->position) < edge_radius_)) {
          write_difference(b->position - a->position, b->velocity - a->velocity, out);
        } else {
          out.zeros(5);
        }
      }
    }
  }

  int nodes_;
  float range_, edge_radius_;
};

}  // namespace

std::shared_ptr<Observer> nearest_observer(int vehicles, float range) {
  return std::make_shared<NearestObserver>(vehicles, range);
}

std::shared_ptr<Observer> graph_observer(int nodes, float range, float edge_radius) {
  return std::make_shared<GraphObserver>(nodes, range, edge_radius);
}

}  // namespace lanewise
