#include "simulation/walking.hpp"

#include <algorithm>

#include "driving/junctions.hpp"
#include "simulation/spawning.hpp"
#include "world/localisation.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr RoadUserType kPerson{Kind::kPedestrian, {0.5f, 0.5f, 0.25f, 0.1f}, {2, 4, 1, 3}};
constexpr Range kPace{1.1f, 1.7f};                    // m/s
constexpr Range kHesitation{1, 4};                    // s
constexpr float kBehindKerb = 1.2f, kKerbToLane = 5;  // m

// A way over a random crosswalk or other place, in a random direction.
Walk draw_walk(World& world) {
  const People& people = world.traffic().people;
  const std::vector<Crosswalk>& crosswalks = world.map->crosswalks();
  Random& random = world.random;
  Walk walk{Walk::kAtKerb, {}, kNone, random.within(kPace), -random.within(kHesitation)};
  if (crosswalks.empty() ||
      (!people.other_places.empty() && random.unit() < people.share_elsewhere)) {
    walk.way = random.among(people.other_places);
  } else {
    const auto [area, light] = random.among(crosswalks);
    const float across = random.within({-0.6f, 0.6f});
    walk.way = {area.corner(-1, across), area.corner(1, across)};
    walk.light = light;
  }
  auto& [from, to] = walk.way;
  if (random.below(2)) std::swap(from, to);
  const Vector beyond = (kBehindKerb / norm(to - from)) * (to - from);
  walk.way = {from - beyond, to + beyond};
  return walk;
}

bool is_off_road(const Map& map, Vector point) {
  return !map.edges().touch({point, {1, 0}, 0.4f, 0.4f}) && !map.edges().enclose(point);
}

// Whether a vehicle that is slower than `speed` is on the next `length` metres of a person's way.
bool is_barred(const World& world, int person, float length, float speed = kInfinity) {
  constexpr float kLongestBody = 12, kHalfWidth = 0.32f;  // m
  const RoadUsers& users = world.users;
  const Vector direction = users.direction(person);
  const Box way{users.position(person) + 0.5f * length * direction, direction, length / 2,
                kHalfWidth};
  for (int other = 0; other < users.slots; ++other) {
    const Vector apart = users.position(other) - way.center;
    if (dot(apart, apart) < square(kLongestBody + length / 2) && users.present(other) &&
        users.kind[other] != Kind::kPedestrian && users.speed[other] < speed &&
        overlap(way, users.box(other))) {
      return true;
    }
  }
  return false;
}

void update_person(World& world, int slot) {
  constexpr float kSafeDistance = 1.2f;  // m from a lane in which a vehicle is not going to stop
  constexpr int kMostTurns = 3;
  constexpr float kNextSteps = 1.3f;  // m
  constexpr float kGivingUp = 6;      // s of standing in the road, after which one turns back
  RoadUsers& users = world.users;
  Walk& walk = world.walks[slot];
  const float danger_at = world.junctions.danger_at[slot];
  walk.waited += kRightOfWayPeriod;
  const LightState state = aspect_of(world, walk.light).state;
  // Drivers count on that of anyone who is still behind the kerb.
  if (state == LightState::kRed && norm(users.position(slot) - walk.way.from) < kBehindKerb) {
    walk.stage = Walk::kAtKerb;
    users.speed[slot] = 0;
  }
  if (walk.stage == Walk::kAtKerb) {
    if (walk.waited < 0 || danger_at < kInfinity ||
        !(is_green(state) || state == LightState::kOff) ||
        is_barred(world, slot, norm(walk.way.to - walk.way.from), kFullStop))
      return;
    walk.stage = Walk::kCrossing;
    walk.waited = 0;
  }
  // One who is hemmed in by standing vehicles would slip away between them.
  if (walk.turns == kMostTurns || dot(walk.way.to - users.position(slot), users.direction(slot)) <
                                      walk.pace * kRightOfWayPeriod) {
    walk = {};
    users.remove(slot);
    return world.order.refresh(users);
  }
  const bool walks = danger_at > kSafeDistance && !is_barred(world, slot, kNextSteps);
  users.speed[slot] = walks ? walk.pace : 0;
  if (walks) walk.waited = 0;
  if (walk.waited > kGivingUp) {
    std::swap(walk.way.from, walk.way.to);
    users.set_heading(slot, angle_of(walk.way.to - walk.way.from));
    walk.waited = 0;
    ++walk.turns;
  }
}

// Someone else may have taken a person over.
bool is_walking(const World& world, int slot) {
  return world.walks[slot].stage != Walk::kNobody &&
         world.users.control[slot] == Control::kCoasting;
}

}  // namespace

void top_up_people(World& world, float ego_distance) {
  RoadUsers& users = world.users;
  int missing = world.traffic().people.count;
  for (int slot = 0; slot < users.slots; ++slot)
    missing -= world.walks[slot].stage != Walk::kNobody && users.present(slot);
  for (; missing > 0; --missing) {
    const int slot = free_slot(world);
    const Walk walk = draw_walk(world);
    const auto [from, to] = walk.way;
    if (slot == kNone || norm(from - users.position(world.ego)) < ego_distance ||
        !is_off_road(*world.map, from)) {
      continue;
    }
    users.add(slot, world.next_id++, kPerson, {from.x, from.y, angle_of(to - from), 0});
    users.set_command(slot, {Control::kCoasting});
    world.junctions.forget(slot);
    world.walks[slot] = walk;
    const auto position = world.map->locate(from, {}, kKerbToLane);
    put_in_lane(world, slot, position ? *position : world.map->locate(from, {}));
    world.order.refresh(users);
  }
}

void update_people(World& world) {
  for (int slot = 0; slot < world.users.slots; ++slot) {
    if (is_walking(world, slot)) update_person(world, slot);
  }
}

}  // namespace lanewise
