// Many worlds, in each of which the caller drives the ego and all generated cars that the episode
// starts with, but for learned traffic. These players each have a seat, the ego the first.
//
// Arrays have a row for each seat of each world: row = seat * worlds + world.
#pragma once

#include "learning/batch.hpp"

namespace lanewise {

class SelfPlay {
 public:
  // The worlds take the prototypes in turn.
  SelfPlay(std::vector<Prototype> prototypes, Task task, int size, int threads);

  const Task& task() const { return task_; }
  int size() const { return static_cast<int>(worlds_.size()); }
  int rows() const { return seats_ * size(); }
  World& world(int index) { return worlds_.at(index); }
  ThreadPool& pool() { return pool_; }

  // Whether the next step takes a row's action, and whether it steps a world or resets it.
  bool is_playing(int row) const;
  bool is_running(int index) const;
  // The id of a row's player, up to the step that ends its drive. Otherwise kNone.
  std::int64_t player_id(int row) const;

  // Starts an episode in each chosen world, and writes its rows alone.
  void reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out);

  // Steps each world; one whose players have all finished starts its next episode instead. The rows
  // of seats without a player are zeros. Throws, with nothing changed, if an action is unfit.
  void step(std::span<const double> actions, BatchOutput out);

 private:
  struct Seat {
    int slot = kNone;
    RewardBaseline before;
  };

  void start(int index, std::uint64_t seed, BatchOutput out);
  void advance(int index, std::span<const double> actions, BatchOutput out);
  void report(int row, const RewardTerms& terms, BatchOutput out) const;

  Task task_;
  std::vector<Reward> rewards_;  // by prototype
  std::vector<World> worlds_;
  int seats_ = 0;
  std::vector<Seat> by_row_;
  ThreadPool pool_;
};

// The most players that an episode can have.
int seats_needed(const Traffic& traffic);

}  // namespace lanewise
