// Many worlds, stepped in one call. Worlds share nothing that changes, so no result depends on
// how many there are or on which thread steps them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "learning/actions.hpp"
#include "learning/observer.hpp"
#include "learning/reward.hpp"
#include "learning/thread_pool.hpp"

namespace lanewise {

// How a learner meets a world.
struct Task {
  ActionSet actions;
  std::shared_ptr<const Observer> observer;  // null if the caller observes
  double dt;                                 // s

  int feature_count() const { return observer ? observer->size() : 0; }
};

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

class Batch {
 public:
  // The worlds take the prototypes in turn.
  Batch(const std::vector<Prototype>& prototypes, Task task, int size, int threads);

  const Task& task() const { return task_; }
  int size() const { return static_cast<int>(worlds_.size()); }
  const World& world(int index) const { return worlds_.at(index); }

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
  std::vector<std::unique_ptr<World>> blurred_;  // by world; only where observations are noisy
  ThreadPool pool_;
  bool backwards_ = false;
};

}  // namespace lanewise
