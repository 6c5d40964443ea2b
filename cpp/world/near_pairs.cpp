#include "world/near_pairs.hpp"

namespace lanewise {

namespace {

// Among fewer, testing each against all others is quicker than watching everyone's disc.
constexpr int kFewestUnpredictable = 3;

// Metres by which a rear axle may stray from its straight course, however the driver steers.
inline float play_within(float seconds) {
  constexpr float kHardest = 9;  // m/s^2, braking and steering together
  return 0.4f + 0.5f * kHardest * square(seconds);
}

inline float size_of(const RoadUsers& users, int slot) {
  return max(users.nose[slot], users.tail[slot]);
}

// Flags those in earlier slots who may get within reach of one in `seconds`.
inline void flag_within_reach(RoadUsers& users, int slot, float seconds) {
  const Vector here = users.position(slot), velocity = users.velocity(slot);
  const float reach = 2 * play_within(seconds) + size_of(users, slot);  // m
  const bool passes_through = users.passes_through_its_like(slot);
  for_each_slot(padded(slot), [&](int other) {
    // Halfway through the time, if both drove straight on.
    const Vector drift = 0.5f * seconds * (users.velocity(other) - velocity);
    const Vector apart = users.position(other) - here + drift;
    const float within = reach + size_of(users, other) + std::abs(drift.x) + std::abs(drift.y);
    users.scratch[other] = (dot(apart, apart) < square(within)) & (other < slot) &
                           users.present(other) &
                           !(passes_through & users.passes_through_its_like(other));
  });
}

inline void place_discs(World& world, float seconds) {
  constexpr float kRounding = 0.05f;  // m
  JunctionState& state = world.junctions;
  const RoadUsers& users = world.users;
  state.discs_from = world.time;
  state.discs_last = seconds;
  const float play = play_within(seconds) - kRounding;
  for_each_slot(users.slots, [&](int slot) {
    const Vector velocity = users.velocity(slot);
    const float radius = size_of(users, slot) + play;
    state.disc_x[slot] = users.x[slot];
    state.disc_y[slot] = users.y[slot];
    state.disc_velocity_x[slot] = velocity.x;
    state.disc_velocity_y[slot] = velocity.y;
    state.disc_radius[slot] = users.present(slot) ? radius : 0;
  });
}

}  // namespace

LANEWISE_VECTORISED void list_near_pairs(World& world, float period) {
  const float seconds = period + 0.25f;  // an update may be a sub-step late
  RoadUsers& users = world.users;
  auto& pairs = world.junctions.near_pairs;
  pairs.clear();
  int unpredictable = 0;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot)) continue;
    unpredictable += !is_predictable(users, slot);
    flag_within_reach(users, slot, seconds);
    for_each_flagged(users.scratch, padded(slot),
                     [&](int other) { pairs.emplace_back(slot, other); });
  }
  world.junctions.has_discs = unpredictable >= kFewestUnpredictable;
  if (world.junctions.has_discs) place_discs(world, seconds);
}

}  // namespace lanewise
