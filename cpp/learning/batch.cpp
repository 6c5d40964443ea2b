#include "learning/batch.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/interruption.hpp"
#include "simulation/episode.hpp"
#include "simulation/imperfect_ego.hpp"

namespace lanewise {

std::vector<World> worlds_in_turn(const std::vector<Prototype>& prototypes, int size) {
  if (prototypes.empty()) throw std::invalid_argument("a batch needs a scenario");
  for (const Prototype& prototype : prototypes) {
    if (!prototype.world.traffic) throw std::invalid_argument("a batch needs a scenario's world");
  }
  std::vector<World> worlds;
  worlds.reserve(size);
  for (int index = 0; index < size; ++index) {
    allow_interruption();
    worlds.push_back(prototypes[index % prototypes.size()].world);
  }
  return worlds;
}

Batch::Batch(const std::vector<Prototype>& prototypes, Task task, int size, int threads)
    : task_(std::move(task)), pool_(threads) {
  worlds_ = worlds_in_turn(prototypes, size);
  for (const Prototype& prototype : prototypes) rewards_.push_back(prototype.reward);
  const auto is_noisy = [](const World& world) { return world.imperfections.affect_sight(); };
  if (std::ranges::any_of(prototypes, is_noisy, &Prototype::world)) blurred_ = worlds_;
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
    const Reward& reward = rewards_[index % rewards_.size()];
    report(index, task_.play(world, &actions[index * width], reward, upcoming), out);
  });
}

void Batch::report(int index, const RewardTerms& terms, BatchOutput out) {
  const World& world = worlds_[index];
  const bool is_noisy = world.imperfections.affect_sight();
  if (is_noisy) blur(blurred_[index] = world);
  const std::ptrdiff_t row = index;
  task_.show(view_of(is_noisy ? blurred_[index] : world, world.ego),
             out.features + row * task_.feature_count(),
             out.action_mask + row * task_.actions.choices());
  for (std::ptrdiff_t k = 0; k < std::ssize(terms); ++k) out.terms[k * size() + row] = terms[k];
  out.outcomes[row] = world.outcome;
}

}  // namespace lanewise
