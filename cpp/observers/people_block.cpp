// The people who are on the route, or who face it from close by. Those who walk along a pavement
// are left out.
#include "observers/observer.hpp"
#include "observers/shortlist.hpp"
#include "observers/users_near.hpp"
#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr int kPeople = 2;
constexpr float kRange = 100, kLongestApproach = 12;  // m along the route, and towards it

struct Person {
  float gap = kInfinity;  // m from the own front to where it is on the route, or would meet it
  float offset = 0;
  float lateral_speed = 0;
  bool has_priority = false;
};

// Whether a person is on a crosswalk, or at the kerb of one that is not red.
bool has_priority(const World& world, Vector point) {
  constexpr float kKerbZone = 2;  // m
  const int index = world.map->crosswalk_at(point, kKerbZone);
  if (index == kNone) return false;
  const auto& [area, light] = world.map->crosswalks()[index];
  return std::abs(dot(area.direction, point - area.center)) < area.half_length ||
         aspect_of(world, light).state != LightState::kRed;
}

std::optional<RoutePosition> position_on(const RouteView& view, const Box& body) {
  const float half_lane = view.world.users.lane_half_width[view.slot];
  for (const RoutePosition& position : view.route().positions_of(body, {half_lane, half_lane})) {
    if (std::abs(position.offset) < half_lane + body.half_width) return position;
  }
  return view.route().meeting(body.center, body.direction, kLongestApproach);
}

LANEWISE_VECTORISED void write_people(const RouteView& view, FeatureWriter& out) {
  constexpr float kPassed = -2;                     // m of gap
  constexpr float kOffsetCost = 2, kIdleCost = 30;  // as metres of gap
  const World& world = view.world;
  const RoadUsers& users = world.users;
  Shortlist<Person, kPeople> people;
  const Box area = view.route().hull(kLongestApproach);
  const auto is_person_near = [&](int slot) {
    return (users.kind[slot] == Kind::kPedestrian) & may_reach_into(area, users, slot);
  };
  for_each_user_if(users, view.slot, is_person_near, [&](int slot) {
    const Box body = users.box(slot);
    const std::optional<RoutePosition> position = position_on(view, body);
    if (!position || world.map->are_separated(position->place, users.place(slot))) return;
    const float gap = position->distance - users.nose[view.slot] - body.half_width;
    if (gap < kPassed || gap > kRange) return;
    const Person person{gap, position->offset, cross(position->tangent, users.velocity(slot)),
                        has_priority(world, body.center)};
    const bool is_idle = !person.has_priority && std::abs(person.lateral_speed) < 0.3f &&
                         std::abs(person.offset) > users.lane_half_width[view.slot];
    people.offer(gap + kOffsetCost * std::abs(person.offset) + (is_idle ? kIdleCost : 0), person);
  });
  for (int k = 0; k < kPeople; ++k) {
    const Person person = people[k];
    out.ranged(person.gap, {kDistanceScale.knee, kRange});
    out.ranged(braking_needed(users.speed[view.slot], person.gap), kAccelerationScale);
    out.ranged(person.offset, kOffsetScale);
    out.ranged(person.lateral_speed, kLateralSpeedScale);
    out.flag(person.has_priority);
  }
}

const Registered<BlockFactory> kPeopleBlock("people", [](const Options&) {
  Block block{write_people};
  for (int k = 0; k < kPeople; ++k) {
    block.name("person_" + std::to_string(k),
               {"gap", "braking_needed", "offset", "lateral_speed", "has_priority"});
  }
  return block;
});

}  // namespace

}  // namespace lanewise
