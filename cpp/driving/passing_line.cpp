#include "driving/passing_line.hpp"

namespace lanewise {

namespace {

float offset_at(const World& world, int slot, Place place) {
  return passing_side(*world.map) *
         (across_kept(world, slot) + world.map->station(place).half_width);
}

}  // namespace

bool is_clear_of(const RoadUsers& users, int slot, int other) {
  const float way = 0.5f + 0.3f * max(users.speed[slot] - users.speed[other], 0.0f);
  const Vector axle = users.position(slot) + way * users.direction(slot);
  return !overlap(users.body(slot).box(axle, users.direction(slot), 0.1f), users.box(other));
}

float offset_kept(const World& world, int slot) {
  const RoadUsers& users = world.users;
  if (!is_passing(world, slot)) return users.commanded_offset[slot];
  return offset_at(
      world, slot,
      place_along(world, slot, users.place(slot), guide_distance(users, slot) + users.speed[slot]));
}

float curvature_for_passing(const World& world, int slot) {
  constexpr float kLeadTime = 1.4f, kShortestLead = 5;  // s, m
  const RoadUsers& users = world.users;
  const float lead = max(kLeadTime * users.speed[slot], kShortestLead);
  const Place place = place_along(world, slot, users.place(slot), lead);
  const Vector aim = world.map->pose(place, offset_at(world, slot, place)).point;
  const Vector seen = in_frame(users.direction(slot), aim - users.position(slot));
  return 2 * seen.y / dot(seen, seen);
}

}  // namespace lanewise
