#include "simulation/disturbing.hpp"

#include "driving/idm.hpp"

namespace lanewise {

namespace {

constexpr Range kHardBraking{3.5f, kFirmBraking};         // m/s^2
constexpr Range kBrakingTime{1, 2.5f}, kGlance{1.5f, 3};  // s
constexpr Range kHesitancy{20, 60};                       // s
constexpr float kDrift = 0.45f;                           // m

// It neither brakes nor keeps its line.
void look_away(RoadUsers& users, const Lapse& lapse) {
  constexpr float kFright = 4;  // m/s^2 of needed braking, at which anyone looks up
  const int slot = lapse.slot;
  float& acceleration = users.acceleration[slot];
  const Obstacle ahead{users.gap[slot], users.leader_speed[slot], users.leader_braking[slot]};
  if (users.lane_shift[slot] != 0 || users.near_ending(slot) || acceleration <= -kFright ||
      braking_to_stop(users.speed[slot], ahead) > kFright) {
    return;
  }
  acceleration = max(acceleration, 0.0f);
  users.target_offset[slot] = lapse.id % 2 ? kDrift : -kDrift;
}

// A hesitant driver who is slow anyway waits for a player whose way it may cross, whoever has
// priority. The other drivers settle that among themselves.
bool waits_for_player(const World& world, int slot) {
  constexpr float kSlow = 4, kNear = 25, kSameWay = 0.7f;  // m/s, m, cosine
  const RoadUsers& users = world.users;
  if (users.speed[slot] > kSlow) return false;
  const Vector heading = users.direction(slot);
  for (int other = 0; other < users.used; ++other) {
    if (!world.is_player(other) || !users.present(other)) continue;
    const Vector apart = users.position(other) - users.position(slot);
    if (dot(apart, apart) < square(kNear) && dot(apart, heading) > 0 &&
        dot(heading, users.direction(other)) < kSameWay) {
      return true;
    }
  }
  return false;
}

void play_lapse(World& world, const Lapse& lapse) {
  constexpr float kHalting = 2;  // m/s^2
  float& acceleration = world.users.acceleration[lapse.slot];
  switch (lapse.kind) {
    case Lapse::Kind::kHardBraking:
      acceleration = min(acceleration, -lapse.braking);
      return;
    case Lapse::Kind::kInattention:
      return look_away(world.users, lapse);
    case Lapse::Kind::kHesitation:
      if (waits_for_player(world, lapse.slot)) acceleration = min(acceleration, -kHalting);
  }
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
    const auto begin = [&](Lapse::Kind kind, Range duration) -> Lapse& {
      const double until = world.time + world.random.within(duration);
      return world.lapses.emplace_back(Lapse{kind, slot, users.id[slot], until});
    };
    if (rate < incidents.hard_braking) {
      Lapse& lapse = begin(Lapse::Kind::kHardBraking, kBrakingTime);
      lapse.braking = world.random.within(kHardBraking);
    } else if (rate < incidents.hard_braking + incidents.inattention) {
      begin(Lapse::Kind::kInattention, kGlance);
    } else if (rate < incidents.lapse_rate()) {
      begin(Lapse::Kind::kHesitation, kHesitancy);
    }
  }
}

void disturb(World& world) {
  RoadUsers& users = world.users;
  std::erase_if(world.lapses, [&](const Lapse& each) {
    return world.time >= each.until || users.id[each.slot] != each.id ||
           !users.is_background(each.slot);
  });
  for (const Lapse& lapse : world.lapses) play_lapse(world, lapse);
  for (const Slowdown& slowdown : world.traffic().incidents.slowdowns) {
    if (world.time < slowdown.until) slow_down(users, slowdown);
  }
}

}  // namespace lanewise
