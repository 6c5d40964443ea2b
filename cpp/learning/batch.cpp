#include "learning/batch.hpp"

#include <stdexcept>

#include "simulation/spawning.hpp"
#include "simulation/step.hpp"

namespace lanewise {

Batch::Batch(const World& prototype, Task task, int size, int threads)
    : task_(std::move(task)), worlds_(size, prototype), pool_(threads) {
  if (!prototype.traffic) throw std::invalid_argument("a batch needs a scenario's world");
}

void Batch::reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out) {
  pool_.for_each(size(), [&](int index) {
    if (!chosen[index]) return;
    lanewise::reset(worlds_[index], seeds[index]);
    report(index, {}, out);
  });
}

void Batch::step(std::span<const double> actions, BatchOutput out) {
  const int width = task_.actions.width();
  if (std::ssize(actions) != size() * width)
    throw std::invalid_argument("one action for each world");
  task_.actions.check(actions);
  // A large batch does not fit in the cache. So each step begins with the worlds that the last one
  // ended on, and each world is loaded while the one before it is stepped.
  backwards_ = !backwards_;
  const auto index_of = [&](int turn) { return backwards_ ? size() - 1 - turn : turn; };
  pool_.for_each(size(), [&](int turn) {
    const int index = index_of(turn);
    const World& upcoming = worlds_[index_of(min(turn + 1, size() - 1))];
    prefetch(&worlds_[index_of(min(turn + 2, size() - 1))],
             sizeof(World));  // it locates its arrays
    upcoming.order.prefetch();
    World& world = worlds_[index];
    if (world.outcome != Outcome::kRunning) {
      upcoming.vehicles.store.prefetch(0, 1);
      lanewise::reset(world, next_episode_seed(world.seed));
      return report(index, {}, out);
    }
    const RewardBaseline before(world);
    world.vehicles.set_command(
        world.ego, task_.actions.command(view_of(world, world.ego), &actions[index * width],
                                         static_cast<float>(task_.dt)));
    step_before(upcoming, world, task_.dt);
    report(index, reward_terms(before, world, task_.reward), out);
  });
}

void Batch::report(int index, const RewardTerms& terms, BatchOutput out) const {
  const World& world = worlds_[index];
  const View view = view_of(world, world.ego);
  const std::ptrdiff_t row = index;
  if (task_.observer) task_.observer->observe(view, out.features + row * task_.feature_count());
  task_.actions.mask(view, out.action_mask + row * task_.actions.choices());
  for (std::ptrdiff_t k = 0; k < std::ssize(terms); ++k) out.terms[k * size() + row] = terms[k];
  out.outcomes[row] = world.outcome;
}

}  // namespace lanewise
