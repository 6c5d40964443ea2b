#include "learning/batch.hpp"

#include <stdexcept>

#include "simulation/episode.hpp"
#include "simulation/imperfect_ego.hpp"
#include "simulation/step.hpp"

namespace lanewise {

Batch::Batch(const std::vector<Prototype>& prototypes, Task task, int size, int threads)
    : task_(std::move(task)), blurred_(size), pool_(threads) {
  for (const auto& [world, reward] : prototypes) {
    if (!world.traffic) throw std::invalid_argument("a batch needs a scenario's world");
    rewards_.push_back(reward);
  }
  if (prototypes.empty()) throw std::invalid_argument("a batch needs a scenario");
  worlds_.reserve(size);
  for (int index = 0; index < size; ++index) {
    const World& world = worlds_.emplace_back(prototypes[index % prototypes.size()].world);
    if (world.imperfections.observation_noise > 0) blurred_[index] = std::make_unique<World>(world);
  }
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
    upcoming.outlook.store.prefetch(0, 1);
    World& world = worlds_[index];
    if (world.outcome != Outcome::kRunning) {
      upcoming.vehicles.store.prefetch(0, 1);
      lanewise::reset(world, next_episode_seed(world.seed));
      return report(index, {}, out);
    }
    const RewardBaseline before(world);
    command_ego(world, task_.actions.command(view_of(world, world.ego), &actions[index * width],
                                             static_cast<float>(task_.dt)));
    step_before(upcoming, world, task_.dt);
    report(index, reward_terms(before, world, rewards_[index % rewards_.size()]), out);
  });
}

void Batch::report(int index, const RewardTerms& terms, BatchOutput out) {
  const World& world = worlds_[index];
  World* const blurred = blurred_[index].get();
  if (blurred) blur(*blurred = world);
  const View view = view_of(blurred ? *blurred : world, world.ego);
  const std::ptrdiff_t row = index;
  if (task_.observer) task_.observer->observe(view, out.features + row * task_.feature_count());
  task_.actions.mask(view, out.action_mask + row * task_.actions.choices());
  for (std::ptrdiff_t k = 0; k < std::ssize(terms); ++k) out.terms[k * size() + row] = terms[k];
  out.outcomes[row] = world.outcome;
}

}  // namespace lanewise
