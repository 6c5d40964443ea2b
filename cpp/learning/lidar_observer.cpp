// Rays from the vehicle's centre, counter-clockwise from straight ahead. Each reports the first
// vehicle and the first road edge, so that neither hides the other.
#include <array>
#include <stdexcept>

#include "learning/observer.hpp"

namespace lanewise {

namespace {

using PerRay = std::array<float, kMostRays>;

struct Fan {
  int count;
  PerRay x{}, y{};
};

// The nearest hit of each ray so far. Everything is in the observer's frame.
struct Echoes {
  PerRay distance, closing_speed;

  explicit Echoes(float range) {
    distance.fill(range);
    closing_speed.fill(0);
  }
};

LANEWISE_VECTORISED void cast(const Fan& fan, Segment target, Vector velocity, Echoes& echoes) {
  for_each_slot(fan.count, [&](int k) {
    const float x = fan.x[k], y = fan.y[k];
    const float distance = echoes.distance[k], closing_speed = echoes.closing_speed[k];
    const float hit = ray_hit({}, {x, y}, target);
    echoes.closing_speed[k] = hit < distance ? -dot(velocity, {x, y}) : closing_speed;
    echoes.distance[k] = min(hit, distance);
  });
}

class LidarObserver final : public Observer {
 public:
  LidarObserver(int rays, float range) : rays_(rays), range_(range), fan_{rays} {
    if (rays < 1 || rays > kMostRays) throw std::invalid_argument("a lidar has 1 to 256 rays");
    for (int k = 0; k < rays; ++k) {
      const auto [cos, sin] = cos_sin(2 * std::numbers::pi * k / rays);
      fan_.x[k] = static_cast<float>(cos);
      fan_.y[k] = static_cast<float>(sin);
      name("ray_" + std::to_string(k), {"present", "distance", "closing_speed", "edge_distance"});
    }
  }

 private:
  void observe_surroundings(const View& view, FeatureWriter& out) const override {
    const Vehicles& vehicles = view.world.vehicles;
    const Box own = vehicles.box(view.slot);
    const auto seen = [&](Vector point) { return in_frame(own.direction, point - own.center); };

    Echoes traffic(range_), edges(range_);
    for (int slot = 0; slot < vehicles.slots; ++slot) {
      if (slot == view.slot || !vehicles.present(slot)) continue;
      const Box box = vehicles.box(slot);
      if (norm(box.center - own.center) > range_ + box.half_length + box.half_width ||
          !view.world.on_one_level(view.slot, slot))
        continue;
      const Vector velocity =
          in_frame(own.direction, vehicles.velocity(slot) - vehicles.velocity(view.slot));
      const std::array corners{seen(box.corner(1, 1)), seen(box.corner(-1, 1)),
                               seen(box.corner(-1, -1)), seen(box.corner(1, -1))};
      for (int k = 0; k < 4; ++k) cast(fan_, {corners[k], corners[(k + 1) % 4]}, velocity, traffic);
    }
    view.world.map->edges().near(around(own.center, {range_, range_}), [&](Segment edge) {
      cast(fan_, {seen(edge.from), seen(edge.to)}, {}, edges);
    });

    for (int k = 0; k < rays_; ++k) {
      out.flag(traffic.distance[k] < range_);
      out.squashed(traffic.distance[k] < range_ ? traffic.distance[k] : kInfinity, 15);
      out.squashed(traffic.closing_speed[k], 8);
      out.squashed(edges.distance[k] < range_ ? edges.distance[k] : kInfinity, 15);
    }
  }

  int rays_;
  float range_;
  Fan fan_;
};

}  // namespace

std::shared_ptr<Observer> lidar_observer(int rays, float range) {
  return std::make_shared<LidarObserver>(rays, range);
}

}  // namespace lanewise
