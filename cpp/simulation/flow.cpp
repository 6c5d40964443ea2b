#include "simulation/flow.hpp"

#include "simulation/disturbing.hpp"
#include "simulation/spawning.hpp"
#include "simulation/walking.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr float kWindowMargin = 15;   // m; keeps a new vehicle from leaving the window at once
constexpr float kScatterGap = 4;      // m, bumper to bumper
constexpr float kOutOfSight = 100;    // m from the ego at which a car may appear in mid-road
constexpr float kEntryDistance = 30;  // m from the ego at which one may come in at the map's rim

// A random one of the lanes that run abreast of `place`.
Place any_lane_at(World& world, Place place) {
  const auto lanes_towards = [&](int side) {
    int count = 0;
    for (Place at = place; count < kMostLanesSearched && (at = world.map->shifted(at, side).place);)
      ++count;
    return count;
  };
  const int right = lanes_towards(kRight), left = lanes_towards(kLeft);
  return world.map->shifted(place, world.random.below(right + 1 + left) - right).place;
}

// Flags vehicles with 1 if they are ahead of the window, and -1 if behind it.
LANEWISE_VECTORISED void flag_outside_window(RoadUsers& users, Map::Pose ego, Window window) {
  const float front = square(window.ahead + kWindowMargin),
              back = square(window.behind + kWindowMargin);
  for_each_slot(users.slots, [=, &users](int slot) {
    const Vector apart = users.position(slot) - ego.point;
    const float signed_square = std::copysign(dot(apart, apart), dot(apart, ego.tangent));
    users.scratch[slot] = users.present(slot) * ((signed_square > front) - (signed_square < -back));
  });
}

// Each car outside the window tries one lane at its other end. If that has no room, it stays.
void recycle(World& world, Window window) {
  const Traffic& traffic = world.traffic();
  RoadUsers& users = world.users;
  flag_outside_window(users, world.map->pose(users.place(world.ego)), window);
  for_each_flagged(users.scratch, users.slots, [&](int slot) {
    if (!world.is_generated(slot) || world.is_player(slot)) return;
    const float distance = users.scratch[slot] > 0 ? -window.behind : window.ahead;
    const Place abreast = place_along(world, world.ego, users.place(world.ego), distance);
    if (abreast.s < kDefaultCar.length || abreast.s > world.map->lane(abreast.lane).length) return;
    if (try_spawn(world, slot, any_lane_at(world, abreast), traffic.speed,
                  traffic.spacing.low - kDefaultCar.length)) {
      world.order.refresh(users);
    }
  });
}

// The next car appears once there is room for it a spacing behind the last. That spacing is drawn
// from the last car's id, so there is nothing to remember.
void let_in(World& world, const Platoon& platoon) {
  const Traffic& traffic = world.traffic();
  const RoadUsers& users = world.users;
  const int slot = free_slot(world);
  if (slot == kNone) return;
  Place place{platoon.lane, platoon.from};
  const LaneOrder::Entry& last =
      world.order[world.order.rank_at(world.map->track({platoon.lane, -kInfinity}))];
  if (last.claim != 0 && users.lane[last.index] == platoon.lane) {
    const auto id = static_cast<std::uint64_t>(users.id[last.slot]);
    const float s =
        users.s[last.index] - Random(scramble(world.seed) + id).within(traffic.spacing_in(platoon));
    if (s < platoon.from) return;
    place.s = min(s, platoon.from + traffic.speed.high * 1.5f);
  }
  const int route = platoon.routes.empty() ? kNone : world.random.among(platoon.routes);
  if (try_spawn(world, slot, place, platoon.speed.value_or(traffic.speed), kScatterGap, route,
                draw_class(world, platoon.mix))) {
    world.order.refresh(users);
  }
}

// A destination that can be reached from `place` without a lane change, if a few draws find one.
int draw_route(World& world, Place place) {
  constexpr int kDraws = 8;
  const auto& routes = world.traffic().routes;
  for (int draw = 0; draw < kDraws && !routes.empty(); ++draw) {
    const int route = world.random.below(static_cast<int>(routes.size()));
    if (routes[route]->reachable(place.lane) && routes[route]->lane_changes(place.lane) == 0)
      return route;
  }
  return kNone;
}

// Makes `tries` attempts to bring the scattered traffic up to its count.
void top_up(World& world, const std::vector<Place>& places, int tries, float ego_distance) {
  const RoadUsers& users = world.users;
  int missing = world.traffic().scatter.count;
  for (int slot = 0; slot < users.slots; ++slot) missing -= world.is_generated(slot);
  for (; missing > 0 && tries > 0; --tries) {
    const int slot = free_slot(world);
    const Place place = world.random.among(places);
    if (slot == kNone) return;
    if (norm(world.map->station(place).point - users.position(world.ego)) < ego_distance) continue;
    // Routes are made for cars.
    const VehicleClass* sort = draw_class(world, world.traffic().scatter.mix);
    const int route = sort && sort->type.kind != Kind::kCar ? kNone : draw_route(world, place);
    if (try_spawn(world, slot, place, usual_speeds(world, place), kScatterGap, route, sort)) {
      world.order.refresh(users);
      --missing;
    }
  }
}

}  // namespace

Range usual_speeds(const World& world, Place place) {
  const Traffic& traffic = world.traffic();
  const float limit = world.map->lane(place.lane).speed_limit;
  const Range shares = traffic.drivers.limit_share;
  const Range wanted =
      traffic.drivers.desired_speed.value_or(Range{shares.low * limit, shares.high * limit});
  return {clamp(wanted.low, traffic.speed.low, traffic.speed.high),
          clamp(wanted.high, traffic.speed.low, traffic.speed.high)};
}

void scatter(World& world) {
  constexpr int kTriesEach = 30;
  const Scatter& all = world.traffic().scatter;
  if (all.count > 0) top_up(world, all.places, kTriesEach * all.count, 0);
  for (int tries = 0; tries < 3 && !world.walks.empty(); ++tries) top_up_people(world, 0);
}

void replenish(World& world) {
  if (!world.scene) return;
  const Traffic& traffic = world.traffic();
  if (traffic.window) recycle(world, *traffic.window);
  for (const Platoon& platoon : traffic.platoons) {
    if (platoon.has_inflow) let_in(world, platoon);
  }
  if (const auto& [count, places, entries, mix] = traffic.scatter; count > 0) {
    const int tries = 2 + count / 4;
    entries.empty() ? top_up(world, places, tries, kOutOfSight)
                    : top_up(world, entries, tries, kEntryDistance);
  }
  if (!world.walks.empty()) top_up_people(world, kEntryDistance);
  if (world.has_incidents) draw_lapses(world, kReplenishingPeriod);
}

}  // namespace lanewise
