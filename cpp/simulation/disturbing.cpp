#include "simulation/disturbing.hpp"

#include "driving/idm.hpp"

namespace lanewise {

namespace {

constexpr Range kHardBraking{3.5f, kFirmBraking};         // m/s^2
constexpr Range kBrakingTime{1, 2.5f}, kGlance{1.5f, 3};  // s
constexpr float kDrift = 0.45f;                           // m

void play_lapse(RoadUsers& users, const Lapse& lapse) {
  constexpr float kFright = 4;  // m/s^2 of needed braking, at which anyone looks up
  const int slot = lapse.slot;
  float& acceleration = users.acceleration[slot];
  if (lapse.braking > 0) {
    acceleration = min(acceleration, -lapse.braking);
    return;
  }
  const Obstacle ahead{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
  if (users.lane_shift[slot] != 0 || users.near_ending(slot) || acceleration <= -kFright ||
      braking_to_stop(users.speed[slot], ahead) > kFright) {
    return;
  }
  acceleration = max(acceleration, 0.0f);
  users.target_offset[slot] = lapse.id % 2 ? kDrift : -kDrift;
}

void slow_down(RoadUsers& users, const Slowdown& slowdown) {
  constexpr float kBraking = 2;  // m/s^2
  for_each_slot(users.slots, [&](int slot) {
    const Vector apart = users.position(slot) - slowdown.point;
    const bool is_in = users.is_background(slot) & (dot(apart, apart) < square(slowdown.radius));
    const float allowed = max(slowdown.speed - users.speed[slot], -kBraking);
    users.acceleration[slot] = min(users.acceleration[slot], is_in ? allowed : kInfinity);
  });
}

}  // namespace

void draw_lapses(World& world, double period) {
  const Incidents& incidents = world.traffic().incidents;
  const RoadUsers& users = world.users;
  const auto hours = static_cast<float>(period / 3600);
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.is_background(slot)) continue;
    const float rate = world.random.unit() / hours;
    if (rate >= incidents.hard_braking + incidents.inattention) continue;
    const bool brakes = rate < incidents.hard_braking;
    const double until = world.time + world.random.within(brakes ? kBrakingTime : kGlance);
    world.lapses.push_back(
        {slot, users.id[slot], until, brakes ? world.random.within(kHardBraking) : 0});
  }
}

void disturb(World& world) {
  RoadUsers& users = world.users;
  std::erase_if(world.lapses, [&](const Lapse& each) {
    return world.time >= each.until || users.id[each.slot] != each.id ||
           !users.is_background(each.slot);
  });
  for (const Lapse& lapse : world.lapses) play_lapse(users, lapse);
  for (const Slowdown& slowdown : world.traffic().incidents.slowdowns) {
    if (world.time < slowdown.until) slow_down(users, slowdown);
  }
}

}  // namespace lanewise
