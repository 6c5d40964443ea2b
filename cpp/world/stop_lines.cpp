#include "world/stop_lines.hpp"

namespace lanewise {

Aspect aspect_of(const World& world, int light) {
  constexpr float kYellowLeft = 2;  // s that are assumed where a simulator tells the state alone
  if (light == kNone) return {};
  if (world.live_lights) {
    if (const std::optional<LightState> state = (*world.live_lights)[light]) {
      return {*state, *state == LightState::kRed      ? 0
                      : *state == LightState::kYellow ? kYellowLeft
                                                      : kInfinity};
    }
  }
  return world.map->lights()[light].at(world.light_clock + world.time);
}

LineAhead next_stop_line(const World& world, int slot, float range) {
  LineAhead first;
  if (world.map->stop_lines().empty()) return first;
  for_each_stop_line(world, slot, world.users.place(slot), range, [&](LineAhead line) {
    first = line;
    return false;
  });
  return first;
}

void note_stop(World& world, int slot) {
  const LineAhead next = next_stop_line(world, slot, kStopZone);
  world.users.stopped_at[slot] = has_stopped_at(world.users, slot, next) ? next.line : kNone;
}

}  // namespace lanewise
