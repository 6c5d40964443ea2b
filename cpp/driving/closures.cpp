#include "driving/closures.hpp"

#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr float kLeadTime = 4;      // s of a person's way that are kept free
constexpr float kFirstLanes = 8;    // m that are kept free for one who waits to cross
constexpr float kKerbZone = 2;      // m from a crosswalk's end within which one waits for it
constexpr float kHalfPath = 1.45f;  // m to either side of a centre line that a vehicle needs

void close_way(World& world, int person, Vector direction, float length, Urgency urgency) {
  const RoadUsers& users = world.users;
  const Box body = users.box(person);
  const float radius = max(body.half_length, body.half_width);
  const Box way{body.center + 0.5f * length * direction, direction, length / 2 + radius, radius};
  for (const auto [lane, from, to] : world.map->passages_over(way, kHalfPath)) {
    // A lane that the person merely walks along or over, as under a bridge, is found as well.
    if (world.map->are_separated(users.place(person), {lane, from})) continue;
    const LanePosition here = world.map->project_from({lane, (from + to) / 2}, body.center);
    const float approach = std::abs(here.offset) - kHalfPath - radius, s = here.place.s;
    world.junctions.close({lane, from, to, person, urgency, approach});
    // A vehicle that is already on the person's way still has to stop for the person.
    if (urgency == Urgency::kCrossing && approach < 0 && s - radius > from + 1)
      world.junctions.close({lane, s - radius, s + radius, person, urgency, approach});
  }
}

void close_for(World& world, int person) {
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const Vector point = users.position(person), heading = users.direction(person);
  const float way = kLeadTime * users.speed[person];
  const bool walks = users.speed[person] > kStrolling, is_aside = world.order.is_aside(person);
  const Walk::Stage stage = world.walks.empty() ? Walk::kNobody : world.walks[person].stage;
  const bool is_on_pavement = stage == Walk::kAtKerb || (stage == Walk::kNobody && is_aside);
  const int index = is_on_pavement ? map.crosswalk_at(point, max(way, kKerbZone)) : kNone;
  if (index != kNone) {
    const auto& [area, light] = map.crosswalks()[index];
    const float along = dot(area.direction, point - area.center);
    const bool is_at_kerb = std::abs(along) > area.half_length;
    if (is_at_kerb && aspect_of(world, light).state == LightState::kRed) return;
    const Vector inwards = along < 0 ? area.direction : -1 * area.direction;
    if (!walks && is_at_kerb && dot(heading, inwards) > 0.3f)
      return close_way(world, person, inwards, kFirstLanes, Urgency::kWaiting);
  }
  if (walks) return close_way(world, person, heading, way, Urgency::kCrossing);
  if (stage != Walk::kNobody) close_way(world, person, heading, kFirstLanes, Urgency::kLooking);
  if (stage == Walk::kAtKerb) return;
  if (!is_aside || users.control[person] == Control::kCoasting)
    close_way(world, person, heading, 0, Urgency::kCrossing);
}

}  // namespace

void close_for_people(World& world) {
  world.junctions.open_all();
  for (int slot = 0; slot < world.users.slots; ++slot) {
    if (world.users.kind[slot] != Kind::kPedestrian || !world.users.present(slot)) continue;
    world.junctions.danger_at[slot] = kInfinity;
    close_for(world, slot);
  }
}

void close_oncoming_lane(World& world, int slot, float distance, Urgency urgency) {
  constexpr float kStride = 4;  // m
  LanePassages passages;
  for (float ahead = -world.users.tail[slot]; ahead < distance + kStride; ahead += kStride) {
    const Place own = place_along(world, slot, world.users.place(slot), min(ahead, distance));
    if (const Place across = world.map->oncoming(own).place)
      passages.include(across.lane, across.s, across.s);
  }
  for (const auto [lane, from, to] : passages)
    world.junctions.close({lane, from, to, slot, urgency, 0});
}

}  // namespace lanewise
