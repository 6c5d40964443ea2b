#include "measuring/rss.hpp"

#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kAligned = 0.7071f;  // the cosine of 45 degrees

// A vehicle along (x) and across (y) the ego's lanes.
struct Party {
  Vector center, reach, direction;
  float speed, response_time;

  Vector velocity() const { return speed * direction; }
};

// The ego's lanes as coordinates.
class Way {
 public:
  Way(const World& world, int ego) : world_(world), ego_(ego), start_(pose_at(0)) {}

  // A point in those coordinates, and the lanes' direction there.
  Map::Pose project(Vector point) const {
    constexpr float kStraight = 0.99f, kAbreast = 0.002f;  // of the way, and m
    // Most roads are straight enough to spare the walk along them.
    const float guess = dot(point - start_.point, start_.tangent);
    const Map::Pose there = pose_at(guess);
    const Vector local = in_frame(there.tangent, point - there.point);
    if (std::abs(local.x) < kAbreast &&
        norm(there.point - start_.point) >= kStraight * std::abs(guess)) {
      return {{guess + local.x, local.y}, there.tangent};
    }
    const Vector found = to_corridor(world_, ego_, point);
    return {found, pose_at(found.x).tangent};
  }

 private:
  Map::Pose pose_at(float distance) const {
    return world_.map->pose(place_along(world_, ego_, world_.users.place(ego_), distance));
  }

  const World& world_;
  int ego_;
  Map::Pose start_;
};

Party party_of(const World& world, const Way& way, int slot, float response_time) {
  const Box box = world.users.box(slot);
  const auto [center, tangent] = way.project(box.center);
  return {center,
          {box.reach(tangent), box.reach(left_of(tangent))},
          in_frame(tangent, box.direction),
          world.users.speed[slot],
          response_time};
}

// Metres covered by speeding up for the response time, and then braking to a halt.
float way_to_halt(float speed, float response_time, float acceleration, float braking) {
  const float reached = speed + acceleration * response_time;
  return (speed + reached) / 2 * response_time + square(max(reached, 0.0f)) / (2 * braking);
}

bool is_safe_across(const Party& ego, const Party& other, const Rss& rss) {
  const float side = other.center.y > ego.center.y ? 1.0f : -1.0f;
  const auto way = [&](const Party& party, float towards) {
    return way_to_halt(towards * party.velocity().y, party.response_time, rss.lateral_acceleration,
                       rss.lateral_braking);
  };
  const float gap = std::abs(other.center.y - ego.center.y) - ego.reach.y - other.reach.y;
  return gap > max(rss.lateral_margin + way(ego, side) + way(other, -side), 0.0f);
}

bool is_safe_along(const Party& ego, const Party& other, const Rss& rss) {
  const auto way = [&](const Party& party, float braking) {
    return way_to_halt(std::abs(party.velocity().x), party.response_time, rss.max_acceleration,
                       braking);
  };
  const float gap = std::abs(other.center.x - ego.center.x) - ego.reach.x - other.reach.x;
  const bool is_ahead = other.center.x > ego.center.x;
  if (other.direction.x < 0) {
    return gap > (is_ahead ? way(ego, rss.min_correct_braking) + way(other, rss.min_braking) : 0);
  }
  const Party &rear = is_ahead ? ego : other, &front = is_ahead ? other : ego;
  const float fronts_way = square(front.velocity().x) / (2 * rss.max_braking);
  return gap > max(way(rear, rss.min_braking) - fronts_way, 0.0f);
}

// No vehicle further off can matter, which saves projecting it.
float range_between(const World& world, int ego, int other, const Rss& rss) {
  constexpr float kBodies = 40;  // m; enough for a lorry, and for what lies across the lanes
  const RoadUsers& users = world.users;
  const auto way = [&](int slot) {
    return way_to_halt(users.speed[slot], max(rss.response_time, rss.others_response_time),
                       rss.max_acceleration, min(rss.min_braking, rss.min_correct_braking));
  };
  return min(kBodies + way(ego) + way(other), kSightRange);
}

}  // namespace

bool violates(const World& world, int ego, const Rss& rss) {
  const RoadUsers& users = world.users;
  const Way way(world, ego);
  const Party own = party_of(world, way, ego, rss.response_time);
  if (own.direction.x < kAligned) return false;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == ego || !users.present(slot)) continue;
    const float distance = norm(users.position(slot) - users.position(ego));
    if (distance > range_between(world, ego, slot, rss)) continue;
    const Party other = party_of(world, way, slot, rss.others_response_time);
    if (std::abs(other.direction.x) >= kAligned && !is_safe_across(own, other, rss) &&
        !is_safe_along(own, other, rss) && world.on_one_level(ego, slot)) {
      return true;
    }
  }
  return false;
}

}  // namespace lanewise
