#include "measuring/encounters.hpp"

#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kStopped = 0.05f;      // m/s
constexpr float kConeCosine = 0.866f;  // of 30 degrees, ahead and behind

// The cosine of the angle from the ego's heading to another's centre, seen from the rear axle.
float bearing_cosine(Vector axle, Vector direction, const Box& other) {
  const Vector apart = other.center - axle;
  return dot(apart, direction) / max(norm(apart), 1e-3f);
}

bool is_within_lane(const World& world, int ego, const Box& box) {
  for (float forward : {-1.0f, 1.0f}) {
    for (float left : {-1.0f, 1.0f}) {
      const Vector corner = to_corridor(world, ego, box.corner(forward, left));
      const Place place = place_along(world, ego, world.users.place(ego), corner.x);
      if (std::abs(corner.y) > world.map->station(place).half_width) return false;
    }
  }
  return true;
}

}  // namespace

// The bodies touch while their shadows overlap on all four of their axes.
float time_to_contact(const Box& a, const Box& b, Vector velocity) {
  float first = 0, last = kInfinity;
  for (Vector axis : {left_of(a.direction), a.direction, left_of(b.direction), b.direction}) {
    const float apart = dot(b.center - a.center, axis), reach = a.reach(axis) + b.reach(axis);
    const float speed = dot(velocity, axis);
    if (speed == 0) {
      if (std::abs(apart) >= reach) return kInfinity;
      continue;
    }
    const float one = (-reach - apart) / speed, other = (reach - apart) / speed;
    first = max(first, min(one, other));
    last = min(last, max(one, other));
    if (first >= last) return kInfinity;
  }
  return first;
}

Contact classify_contact(const World& world, int ego, Motion<float> own, const Box& other,
                         float other_speed) {
  if (own.speed <= kStopped) return {"was_hit_standing", false};
  if (other_speed <= kStopped) return {"hit_standing", true};
  const Vector axle{own.x, own.y};
  const Box body = world.users.body(ego).box(axle, direction_of(own.heading));
  if (bearing_cosine(axle, body.direction, other) < -kConeCosine)
    return {"was_hit_from_behind", false};
  if (overlap(other, Segment{body.corner(1, -1), body.corner(1, 1)}))
    return {"hit_with_front", true};
  if (!is_within_lane(world, ego, body)) return {"hit_between_lanes", true};
  return {"was_hit_in_lane", false};
}

bool has_to_mind(const World& world, int ego, float speed, int other) {
  const RoadUsers& users = world.users;
  if (speed <= kStopped) return false;
  const float cosine = bearing_cosine(users.position(ego), users.direction(ego), users.box(other));
  if (std::abs(cosine) > kConeCosine) return cosine > 0;
  return world.map->distance_to_conflict(users.place(ego), 1) == 0 ||
         !is_within_lane(world, ego, users.box(ego));
}

}  // namespace lanewise
