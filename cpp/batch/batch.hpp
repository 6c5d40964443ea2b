// The one loop of action, step and observation, for any number of worlds and players.
//
// The vector and single environments, self-play, batched benchmarks and counterfactuals are all
// uses of it. Worlds share nothing that changes, so no result depends on how many there are or on
// which thread steps them.
//
// Each world has the same number of seats, of which the ego takes the first. Arrays have a row for
// each seat: row = seat * worlds + world.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "batch/agent.hpp"
#include "measuring/meter.hpp"
#include "rewards/reward.hpp"
#include "runtime/thread_pool.hpp"

namespace lanewise {

// So that an episode's players can be numbered beforehand.
inline constexpr int kMostPlayersPerSeat = 8;

// The caller's arrays. The rows of seats without a player are zeros.
struct BatchOutput {
  float* features;                 // (rows, feature_count)
  bool* action_mask;               // (rows, choices), or null
  double* terms;                   // (reward terms, rows), so that each term is one array
  Outcome* outcomes;               // (rows,)
  float* costs = nullptr;          // (costs, rows), if the batch has them
  bool clears_empty_seats = true;  // or else their features and masks are left as they are
};

// What a step does with a world whose players have all finished.
enum class AtEnd { kRestart, kStop, kContinue };

struct BatchSettings {
  AgentInterface agent;
  int seats = 1;
  AtEnd at_end = AtEnd::kRestart;
  int threads = 1;
  bool has_costs = false;
};

class Batch {
 public:
  // Before the first step, each world needs `set_scene` and a reset, or `adopt`.
  Batch(BatchSettings settings, int size);
  // With copies of the worlds and meters.
  Batch(const Batch& other);

  const AgentInterface& agent() const { return settings_.agent; }
  int size() const { return static_cast<int>(entries_.size()); }
  int rows() const { return static_cast<int>(seats_.size()); }
  bool has_costs() const { return settings_.has_costs; }
  ThreadPool& pool() { return pool_; }
  void set_at_end(AtEnd at_end) { settings_.at_end = at_end; }
  World& world(int index);
  // The seed that a world's episode was started with.
  std::uint64_t seed(int index) const { return entries_[index].seed; }

  // Whether a world has a player left, and whether the next step takes a row's action.
  bool is_running(int index) const;
  bool is_playing(int row) const { return seats_[row].is_playing(); }
  // The id of a row's player, up to the step that ends its drive. Otherwise kNone.
  std::int64_t player_id(int row) const;

  // What has been seen of a row's drive, if its costs or its reward need that.
  std::optional<Monitor>& monitor(int row) { return monitors_.at(row); }

  // Chooses where a world's next episode takes place. The world has no players until then.
  void set_scene(int index, std::shared_ptr<const Scene> scene,
                 std::shared_ptr<const Reward> reward);

  // Drives the ego of the caller's own world from where it is. `reward` and `meter` may be null.
  void adopt(int index, std::shared_ptr<World> world, std::shared_ptr<const Reward> reward,
             std::shared_ptr<Meter> meter);

  // Starts an episode in each chosen world, and writes its rows alone.
  void reset(const bool* chosen, const std::uint64_t* seeds, BatchOutput out);

  // Writes all rows as they are now, without a reward.
  void observe(BatchOutput out);

  // Steps each world by its rows of `actions`. A batch of one world also takes `plans` for other
  // vehicles. Throws, with nothing changed, if an action is unfit. It allocates nothing, unless it
  // has meters or learned traffic, or its players meet stop lines or tight bends.
  void step(std::span<const double> actions, BatchOutput out, std::span<const Plan> plans = {});

  // The two parts of `step`, for a caller that lets each world go at its own pace. The first
  // returns whether there is learned traffic, for which it has to be called before every step.
  bool prepare_step();
  // May be called for several worlds at once. The actions have to be fit. Only the players of the
  // world get their `terms` and `costs` written.
  void step_world(int index, std::span<const double> actions, BatchOutput out) {
    take_turn(index, actions, {}, *entries_[index].world, out);
  }

 private:
  struct Entry {
    std::shared_ptr<World> world;
    std::shared_ptr<const Reward> reward;
    std::shared_ptr<Meter> meter;
    std::unique_ptr<World> perceived;  // working space, if the players see noisily
    std::uint64_t seed = 0;
  };

  struct Seat {
    int slot = kNone;
    int players = 0;  // that have had it in this episode
    Outcome outcome = Outcome::kRunning;
    RewardBaseline before;

    bool is_playing() const { return slot != kNone && outcome == Outcome::kRunning; }
  };

  void put(int index, std::shared_ptr<World> world, std::shared_ptr<const Reward> reward);
  void check_filled() const;
  void take_turn(int index, std::span<const double> actions, std::span<const Plan> plans,
                 const World& upcoming, BatchOutput out);
  void start(int index, std::uint64_t seed, BatchOutput out);
  void advance(int index, std::span<const double> actions, std::span<const Plan> plans,
               const World& upcoming, BatchOutput out);
  void clear_rewards(BatchOutput out) const;
  void write_rewards(const Entry& entry, int row, BatchOutput out);
  void seat_player(const Entry& entry, int row, int slot);
  void seat_ego(int index);
  void seat_newcomers(int index);
  void report(int index, BatchOutput out);

  BatchSettings settings_;
  std::vector<Entry> entries_;
  std::vector<Seat> seats_;  // by row
  // By row too, but apart, since seats are read far more often.
  std::vector<std::optional<Monitor>> monitors_;
  ThreadPool pool_;
  int missing_;                      // worlds that have yet to be given
  bool has_traffic_agents_ = false;  // in any world so far
  bool backwards_ = false;
};

}  // namespace lanewise
