// Collects a policy's experience in a batch, without leaving the core.
//
// A thread takes a few worlds through all their steps at once, so that they stay in its cache and
// it waits for no other. Each row draws from a generator of its own, so no result depends on the
// number of threads, or on where the worlds pause.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "batch/batch.hpp"
#include "learning/network.hpp"
#include "math/random.hpp"

namespace lanewise {

// Each array is (steps + 1, rows, ...), of which the last step holds only `features`, `masks` and
// `values`. Where a row has not acted, its features and log probability mean nothing, and the rest
// are 0.
struct Experience {
  std::vector<float> features;
  std::vector<std::uint8_t> masks;  // empty unless they are heeded
  std::vector<std::uint8_t> acted;
  std::vector<float> actions;  // as they were drawn; the worlds get continuous ones within ±1
  std::vector<float> log_probabilities, values;
  std::vector<double> rewards;
  std::vector<float> penalties;  // the part of the rewards that comes from the penalty terms
  std::vector<Outcome> outcomes;
  std::vector<float> costs;  // (steps + 1, costs, rows); empty unless the batch has them
};

class Rollout {
 public:
  // Both have to outlive it. Throws unless they fit each other.
  Rollout(Batch& batch, const Network& network, int steps, bool heeds_masks = false,
          std::vector<int> penalty_terms = {});

  int steps() const { return steps_; }
  int mask_width() const { return mask_width_; }  // 0 unless masks are heeded
  const Batch& batch() const { return batch_; }
  const Network& network() const { return network_; }
  const Experience& experience() const { return experience_; }

  // Starts anew from what the batch's rows see now: (rows, feature count) and (rows, mask width).
  void begin(std::span<const float> features, std::span<const bool> masks, std::uint64_t seed);

  // Drives on, and returns whether every world has made all its steps. With `pause_at_ends`, a
  // world starts its next episode only in the next call, so that it can be given another scene.
  bool advance(bool pause_at_ends);

 private:
  struct Workspace {
    NetworkPass pass;
    std::vector<std::size_t> waiting;  // for each sample of the pass, its place in the arrays
    std::vector<double> actions;       // (rows, action width)
    std::vector<double> terms;         // (reward terms, rows)
  };

  struct Group {
    int players = 0;
    int first = 0, end = 0;  // worlds
  };

  template <class Work>
  void for_each_group(Work work);
  std::size_t place(int step, int row) const {
    return static_cast<std::size_t>(step) * batch_.rows() + row;
  }
  bool* mask_at(std::size_t place) {
    return mask_width_ ? reinterpret_cast<bool*>(&experience_.masks[place * mask_width_]) : nullptr;
  }
  void step_world(int world, Workspace& space);
  void ask_network(int world, Workspace& space);
  void answer(Workspace& space);

  Batch& batch_;
  const Network& network_;
  int steps_, mask_width_;
  std::vector<int> penalty_terms_;
  Experience experience_;
  std::vector<Group> groups_;
  std::vector<int> steps_made_;        // by world
  std::vector<Random> generators_;     // by row
  std::vector<Workspace> workspaces_;  // by thread
};

}  // namespace lanewise
