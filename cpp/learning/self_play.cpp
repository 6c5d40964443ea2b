#include "learning/self_play.hpp"

#include <algorithm>
#include <stdexcept>

#include "simulation/episode.hpp"
#include "simulation/piloting.hpp"
#include "simulation/step.hpp"

namespace lanewise {

int seats_needed(const Traffic& traffic) {
  int seats =
      traffic.scatter.count + std::ranges::none_of(traffic.platoons, &Platoon::may_hold_ego);
  for (const Platoon& platoon : traffic.platoons) {
    // The centimetre allows for rounding in the sum of the spacings.
    const float length = platoon.to - platoon.from + 0.01f;
    seats += min(platoon.count, 1 + static_cast<int>(length / traffic.spacing.low));
  }
  return seats;
}

SelfPlay::SelfPlay(std::vector<Prototype> prototypes, Task task, int size, int threads)
    : task_(std::move(task)), pool_(threads) {
  for (auto& [world, reward] : prototypes) admit_pilots(world, world.pilots.agents);
  worlds_ = worlds_in_turn(prototypes, size);
  for (const auto& [world, reward] : prototypes) {
    rewards_.push_back(reward);
    seats_ = max(seats_, seats_needed(*world.traffic));
  }
  by_row_.resize(rows());
}

bool SelfPlay::is_playing(int row) const {
  const int slot = by_row_[row].slot;
  return slot != kNone && worlds_[row % size()].outcome_of(slot) == Outcome::kRunning;
}

bool SelfPlay::is_running(int index) const {
  for (int row = index; row < rows(); row += size()) {
    if (is_playing(row)) return true;
  }
  return false;
}

std::int64_t SelfPlay::player_id(int row) const {
  const int slot = by_row_[row].slot;
  return slot == kNone ? kNone : worlds_[row % size()].vehicles.id[slot];
}

void SelfPlay::reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out) {
  pool_.for_each(size(), [&](int index) {
    if (chosen[index]) start(index, seeds[index], out);
  });
}

void SelfPlay::step(std::span<const double> actions, BatchOutput out) {
  if (std::ssize(actions) != std::ptrdiff_t{rows()} * task_.actions.width())
    throw std::invalid_argument("one action for each seat");
  task_.actions.check(actions);
  pool_.for_each(size(), [&](int index) {
    is_running(index) ? advance(index, actions, out)
                      : start(index, next_episode_seed(worlds_[index].seed), out);
  });
}

void SelfPlay::start(int index, std::uint64_t seed, BatchOutput out) {
  World& world = worlds_[index];
  lanewise::reset(world, seed);
  int next = index;
  const auto seat = [&](int slot) {
    make_player(world, slot);
    by_row_[next].slot = slot;
    next += size();
  };
  seat(world.ego);
  for (int slot = 0; slot < world.vehicles.slots && next < rows(); ++slot) {
    if (world.vehicles.background[slot] && !world.pilots.has(slot)) seat(slot);
  }
  for (; next < rows(); next += size()) by_row_[next].slot = kNone;
  for (int row = index; row < rows(); row += size()) report(row, {}, out);
}

void SelfPlay::advance(int index, std::span<const double> actions, BatchOutput out) {
  World& world = worlds_[index];
  const std::ptrdiff_t width = task_.actions.width();
  for (int row = index; row < rows(); row += size()) {
    auto& [slot, before] = by_row_[row];
    if (is_playing(row)) {
      before = RewardBaseline(world, slot);
      const Command command = task_.actions.command(view_of(world, slot), &actions[row * width],
                                                    static_cast<float>(task_.dt));
      world.vehicles.set_command(slot, command);
    } else if (slot != kNone) {
      retire(world, std::exchange(slot, kNone));
    }
  }
  lanewise::step(world, task_.dt);
  const Reward& reward = rewards_[index % rewards_.size()];
  for (int row = index; row < rows(); row += size()) {
    const auto& [slot, before] = by_row_[row];
    report(row, slot == kNone ? RewardTerms{} : reward_terms(before, world, slot, reward), out);
  }
}

void SelfPlay::report(int row, const RewardTerms& terms, BatchOutput out) const {
  const World& world = worlds_[row % size()];
  const int slot = by_row_[row].slot;
  float* const features = out.features + std::ptrdiff_t{row} * task_.feature_count();
  bool* const mask = out.action_mask + std::ptrdiff_t{row} * task_.actions.choices();
  for (std::ptrdiff_t k = 0; k < std::ssize(terms); ++k) out.terms[k * rows() + row] = terms[k];
  if (slot == kNone) {
    std::fill_n(features, task_.feature_count(), 0.0f);
    std::fill_n(mask, task_.actions.choices(), false);
    out.outcomes[row] = Outcome::kRunning;
    return;
  }
  task_.show(view_of(world, slot), features, mask);
  out.outcomes[row] = world.outcome_of(slot);
}

}  // namespace lanewise
