#include "simulation/step.hpp"

#include "driving/guidance.hpp"
#include "driving/lane_choice.hpp"
#include "driving/motion.hpp"
#include "driving/perception.hpp"
#include "driving/survey.hpp"
#include "runtime/interruption.hpp"
#include "simulation/flow.hpp"
#include "simulation/judging.hpp"
#include "simulation/piloting.hpp"
#include "simulation/replay.hpp"
#include "world/contacts.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr double kReplenishingPeriod = 1.0;  // s
// Sub-steps. A scenario's step has fewer, so the threads of a batch are never interrupted.
constexpr int kUninterrupted = 128;

void substep(World& world, float duration, double end_time, std::span<const Plan> plans) {
  Vehicles& vehicles = world.vehicles;
  decide(world, end_time);
  if (world.map->is_network()) keep_watch(world, duration);
  if (world.map->has_tight_bends()) guide(world);
  drive(vehicles, duration);
  if (!world.playbacks.empty()) replay(world, end_time);
  for (const auto& [slot, trajectory] : plans) {
    if (vehicles.control[slot] != Control::kTrajectory) continue;  // it has left the map
    const float speed = vehicles.speed[slot];
    vehicles.set_motion(slot, to_motion(*world.map, interpolate(trajectory, end_time)));
    vehicles.acceleration[slot] = (vehicles.speed[slot] - speed) / duration;
  }
  localise(world, duration);
  if (period_ends(kReplenishingPeriod, world.time, end_time)) replenish(world);
  world.time = end_time;

  glance_ahead(world);
  const bool ego_collides = detect_collisions(world);
  if (world.outcome == Outcome::kRunning) {
    world.outcome = ego_collides ? Outcome::kCollision
                                 : judge(world, world.ego, world.goal.get(), world.time_limit);
  }
  if (world.pilots.in_use()) judge_pilots(world);
}

template <class AfterSubstep>
void run(World& world, double duration, std::span<const Plan> plans, AfterSubstep after_substep) {
  const int count = substep_count(duration, world.substep);
  const double start = world.time;
  for (int k = 1; k <= count;) {
    if (k > 1) allow_interruption();
    [[maybe_unused]] const FlushingTinyNumbers flushing;
    for (const int last = min(k + kUninterrupted - 1, count); k <= last; ++k) {
      // Whole nanoseconds keep the clock from drifting: 0.2 s a hundred times is 20 s.
      const double end_time = std::rint((start + duration * k / count) * 1e9) / 1e9;
      substep(world, static_cast<float>(duration / count), end_time, plans);
      after_substep(k - 1, count);
    }
  }
}

}  // namespace

void step(World& world, double duration, std::span<const Plan> plans) {
  run(world, duration, plans, [](int, int) {});
}

void step_before(const World& upcoming, World& world, double duration) {
  run(world, duration, {},
      [&](int done, int count) { upcoming.vehicles.store.prefetch(done, count); });
}

void step_watched(World& world, double duration, std::span<const Plan> plans,
                  const std::function<void()>& watch) {
  run(world, duration, plans, [&](int, int) { watch(); });
}

void trace(World& world, double duration, std::vector<State>& trajectory) {
  run(world, duration, {}, [&](int, int) { trajectory.push_back(state_of(world, world.ego)); });
}

}  // namespace lanewise
