#include "simulation/step.hpp"

#include "driving/decisions.hpp"
#include "driving/perception.hpp"
#include "motion/moving.hpp"
#include "motion/tracking.hpp"
#include "runtime/interruption.hpp"
#include "scripting/playing.hpp"
#include "simulation/disturbing.hpp"
#include "simulation/flow.hpp"
#include "simulation/judging.hpp"
#include "simulation/replay.hpp"
#include "simulation/sweeping.hpp"
#include "simulation/walking.hpp"
#include "world/contacts.hpp"
#include "world/crowding.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

// Sub-steps. A scenario's step has fewer, so the threads of a batch are never interrupted.
constexpr int kUninterrupted = 128;

// Returns whether any of them `has_leapt`.
bool move_along_plans(World& world, float duration, double end_time, std::span<const Plan> plans) {
  RoadUsers& users = world.users;
  bool has_leap = false;
  for (const auto& [slot, trajectory] : plans) {
    if (users.control[slot] != Control::kTrajectory) continue;  // it has left the map
    const State state = interpolate(trajectory, end_time);
    users.move_to(slot, to_motion(*world.map, state), duration);
    keep_rounding_errors(world, slot, state, duration);
    has_leap |= users.has_leapt(slot);
  }
  return has_leap;
}

// Returns whether it was swept.
bool substep(World& world, float duration, double end_time, std::span<const Plan> plans) {
  const bool is_updated = decide(world, duration, end_time);
  if (is_updated && !world.walks.empty()) update_people(world);
  if (world.has_incidents) disturb(world);
  if (world.has_script()) script::choose_speeds(world, duration);
  track(world);
  move(*world.map, world.users, duration);
  bool needs_sweep = world.has_classic_rules
                         ? duration > kLongestUnsweptAmongCars
                         : duration > kLongestUnswept || has_anyone_leapt(world.users);
  if (!world.playbacks.empty()) needs_sweep |= replay(world, end_time);
  if (world.has_script()) needs_sweep |= script::move_actors(world, duration);
  needs_sweep |= move_along_plans(world, duration, end_time, plans);
  if (needs_sweep) sweep(world, Passage(world, duration, end_time, plans));

  localise(world, duration);
  if (period_ends(kReplenishingPeriod, world.time, end_time)) replenish(world);
  world.time = end_time;

  find_leaders(world);
  if (world.is_network() || is_anyone_crowded(world.users)) detect_collisions(world);
  judge(world);
  if (world.has_script() && script::run_triggers(world, duration)) {
    world.order.refresh(world.users);
    find_leaders(world);
  }
  return needs_sweep;
}

template <class AfterSubstep>
void run(World& world, double duration, std::span<const Plan> plans, AfterSubstep after_substep) {
  const int count = substep_count(duration, world.substep);
  const double start = world.time;
  for (int k = 1; k <= count;) {
    if (k > 1) allow_interruption();
    [[maybe_unused]] const FlushDenormals flushing;
    for (const int last = min(k + kUninterrupted - 1, count); k <= last; ++k) {
      // Whole nanoseconds keep the clock from drifting: 0.2 s a hundred times is 20 s.
      const double end_time = std::rint((start + duration * k / count) * 1e9) / 1e9;
      const bool was_swept = substep(world, static_cast<float>(duration / count), end_time, plans);
      after_substep(k - 1, count, was_swept);
    }
  }
}

}  // namespace

void step(World& world, double duration, std::span<const Plan> plans) {
  run(world, duration, plans, [](int, int, bool) {});
}

void step_before(const World& upcoming, World& world, double duration,
                 std::span<const Plan> plans) {
  run(world, duration, plans,
      [&](int done, int count, bool) { upcoming.users.store.prefetch(done, count); });
}

void step_watched(World& world, double duration, std::span<const Plan> plans,
                  const std::function<void(const Passage*)>& watch) {
  run(world, duration, plans, [&](int, int count, bool was_swept) {
    const Passage passage(world, static_cast<float>(duration / count), world.time, plans);
    watch(was_swept ? &passage : nullptr);
  });
}

void trace(World& world, int slot, double duration, std::vector<State>& trajectory) {
  run(world, duration, {}, [&](int, int, bool) { trajectory.push_back(state_of(world, slot)); });
}

}  // namespace lanewise
