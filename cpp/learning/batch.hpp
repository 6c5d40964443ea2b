// Many worlds, stepped in one call. Worlds share nothing that changes, so no result depends on
// how many there are or on which thread steps them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learning/task.hpp"
#include "runtime/thread_pool.hpp"

namespace lanewise {

// The caller's arrays.
struct BatchOutput {
  float* features;    // (worlds, feature_count)
  bool* action_mask;  // (worlds, choices)
  double* terms;      // (reward terms, worlds), so that each term is one array
  Outcome* outcomes;  // (worlds,)
};

// One of a batch's scenarios.
struct Prototype {
  World world;  // from make_world
  Reward reward;
};

// `size` copies of the prototypes' worlds, in turn. Throws without a scenario, or on Ctrl-C.
std::vector<World> worlds_in_turn(const std::vector<Prototype>& prototypes, int size);

class Batch {
 public:
  // The worlds take the prototypes in turn.
  Batch(const std::vector<Prototype>& prototypes, Task task, int size, int threads);

  const Task& task() const { return task_; }
  int size() const { return static_cast<int>(worlds_.size()); }
  int rows() const { return size(); }
  World& world(int index) { return worlds_.at(index); }
  ThreadPool& pool() { return pool_; }

  // Whether the next step takes a row's action, and whether it steps a world or resets it.
  bool is_playing(int row) const { return is_running(row); }
  bool is_running(int index) const { return worlds_[index].outcome == Outcome::kRunning; }

  // Starts an episode in each chosen world, and writes those rows alone.
  void reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out);

  // Steps each world by its row of `actions`; one whose episode has ended starts its next instead.
  // Throws, with nothing changed, if an action is unfit. Allocates nothing.
  void step(std::span<const double> actions, BatchOutput out);

 private:
  void report(int index, const RewardTerms& terms, BatchOutput out);

  Task task_;
  std::vector<Reward> rewards_;  // by prototype
  std::vector<World> worlds_;
  std::vector<World> blurred_;  // by world, if the observations of any are noisy
  ThreadPool pool_;
  bool backwards_ = false;
};

}  // namespace lanewise
