// Traffic by distance, in the observing vehicle's frame: as a list, or as a graph.
#include <array>

#include "observers/observer.hpp"

namespace lanewise {

namespace {

constexpr int kMostObservedVehicles = 32;
constexpr float kForwardScale = 20, kSidewaysScale = 5, kVelocityScale = 8;  // m, m, m/s
constexpr std::initializer_list<const char*> kVehicleFeatures = {
    "present",     "x",           "y",      "velocity_x", "velocity_y",
    "heading_sin", "heading_cos", "length", "width"};

// A vehicle's centre, velocity and direction relative to the observer's.
struct Relative {
  int slot;
  Vector position, velocity, direction;
};

// The observer itself, then the others within `range`, nearest first.
class NearestUsers {
 public:
  NearestUsers(const View& view, int most, float range) {
    const RoadUsers& users = view.world.users;
    const Box own = users.box(view.slot);
    std::array<float, kMostObservedVehicles + 2> distances;
    for (int slot = 0; slot < users.slots; ++slot) {
      if (!users.present(slot)) continue;
      const Vector apart = users.box(slot).center - own.center;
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
      members_[k] = {slot, in_frame(own.direction, users.box(slot).center - own.center),
                     in_frame(own.direction, users.velocity(slot) - users.velocity(view.slot)),
                     in_frame(own.direction, users.direction(slot))};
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
  out.squashed(velocity.x, kVelocityScale);
  out.squashed(velocity.y, kVelocityScale);
}

void write_vehicle(const View& view, const Relative* other, FeatureWriter& out) {
  if (!other) return out.zeros(kVehicleFeatures.size());
  const Body body = view.world.users.body(other->slot);
  write_difference(other->position, other->velocity, out);
  out.scaled(other->direction.y, 1);
  out.scaled(other->direction.x, 1);
  out.scaled(body.length, 20);
  out.scaled(body.width, 5);
}

const Registered<BlockFactory> kNearestBlock("nearest", [](const Options& options) {
  const int count = options.count("vehicles", kMostObservedVehicles);
  const float range = options.number("range");  // m
  Block block{[=](const View& view, FeatureWriter& out) {
    const NearestUsers near(view, 1 + count, range);
    for (int k = 1; k <= count; ++k) write_vehicle(view, near[k], out);
  }};
  for (int k = 0; k < count; ++k) block.name("vehicle_" + std::to_string(k), kVehicleFeatures);
  return block;
});

void write_edges(const NearestUsers& near, int nodes, float radius, FeatureWriter& out) {
  for (int from = 0; from < nodes; ++from) {
    for (int to = 0; to < nodes; ++to) {
      const Relative *a = near[from], *b = near[to];
      // The observer is joined to all that it sees, so that no node is cut off from it.
      if (a && b && a != b && (from == 0 || to == 0 || norm(b->position - a->position) < radius)) {
        write_difference(b->position - a->position, b->velocity - a->velocity, out);
      } else {
        out.zeros(5);
      }
    }
  }
}

const Registered<BlockFactory> kGraphBlock("graph", [](const Options& options) {
  const int nodes = options.count("nodes", kMostObservedVehicles);
  const float range = options.number("range"), radius = options.number("edge_radius");  // m
  Block block{[=](const View& view, FeatureWriter& out) {
    const NearestUsers near(view, nodes, range);
    for (int k = 0; k < nodes; ++k) write_vehicle(view, near[k], out);
    write_edges(near, nodes, radius, out);
  }};
  for (int k = 0; k < nodes; ++k) block.name("node_" + std::to_string(k), kVehicleFeatures);
  for (int from = 0; from < nodes; ++from) {
    for (int to = 0; to < nodes; ++to) {
      block.name("edge_" + std::to_string(from) + "_" + std::to_string(to),
                 {"present", "x", "y", "velocity_x", "velocity_y"});
    }
  }
  return block;
});

}  // namespace

}  // namespace lanewise
