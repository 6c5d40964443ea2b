#include "learning/rollout.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "learning/distributions.hpp"

namespace lanewise {

namespace {

constexpr int kGroupRows = 16;        // enough for the network's products to pay
constexpr int kMostStepsAtOnce = 64;  // so that an interruption is soon noticed

}  // namespace

Rollout::Rollout(Batch& batch, const Network& network, int steps, bool heeds_masks,
                 std::vector<int> penalty_terms)
    : batch_(batch),
      network_(network),
      steps_(steps),
      mask_width_(heeds_masks ? batch.agent().choices() : 0),
      penalty_terms_(std::move(penalty_terms)),
      steps_made_(batch.size(), steps),
      generators_(batch.rows()) {
  const AgentInterface& agent = batch.agent();
  if (steps < 1 || agent.feature_count() != network.features() ||
      agent.action_width() != network.action_width() ||
      agent.choices() != (network.is_discrete() ? network.policy_outputs() : 0)) {
    throw std::invalid_argument("the network does not fit the batch");
  }
  const std::size_t rows = batch.rows(), places = place(steps + 1, 0);
  experience_.features.resize(places * network.features());
  experience_.masks.resize(places * mask_width_);
  experience_.costs.resize(batch.has_costs() ? places * kCostNames.size() : 0);
  experience_.acted.resize(places);
  experience_.actions.resize(places * network.action_width());
  experience_.log_probabilities.resize(places);
  experience_.values.resize(places);
  experience_.rewards.resize(places);
  experience_.penalties.resize(places);
  experience_.outcomes.resize(places);
  for (int thread = 0; thread < batch.pool().threads(); ++thread) {
    workspaces_.push_back({NetworkPass(network),
                           {},
                           std::vector<double>(rows * network.action_width()),
                           std::vector<double>(rows * reward_term_count())});
    workspaces_.back().waiting.reserve(NetworkPass::kMostSamples);
  }
}

// Calls work(first world, end, workspace). Groups with many players go first, so that the threads
// finish together.
template <class Work>
void Rollout::for_each_group(Work work) {
  groups_.assign(1, {});
  for (int world = 0; world < batch_.size(); ++world) {
    if (groups_.back().players >= kGroupRows) groups_.push_back({0, world, world});
    int players = 0;
    for (int row = world; row < batch_.rows(); row += batch_.size())
      players += batch_.is_playing(row);
    groups_.back().players += max(players, 1);
    ++groups_.back().end;
  }
  std::ranges::sort(groups_, std::greater(), &Group::players);
  batch_.pool().for_each_task(static_cast<int>(groups_.size()), [&](int task, int thread) {
    work(groups_[task].first, groups_[task].end, workspaces_[thread]);
  });
}

void Rollout::begin(std::span<const float> features, std::span<const bool> masks,
                    std::uint64_t seed) {
  if (features.size() != place(1, 0) * network_.features() ||
      masks.size() != place(1, 0) * mask_width_) {
    throw std::invalid_argument("features and a mask for each row");
  }
  std::ranges::copy(features, experience_.features.begin());
  std::ranges::copy(masks, experience_.masks.begin());
  std::ranges::fill(experience_.costs, 0.0f);
  std::ranges::fill(steps_made_, 0);
  Random seeds(seed);
  for (Random& generator : generators_) generator = Random(seeds.bits());
  for_each_group([&](int first, int end, Workspace& space) {
    for (int world = first; world < end; ++world) ask_network(world, space);
    answer(space);
  });
}

bool Rollout::advance(bool pause_at_ends) {
  // Learned traffic decides in the caller's own code, before each step.
  const int turns = batch_.prepare_step() ? 1 : kMostStepsAtOnce;
  for_each_group([&](int first, int end, Workspace& space) {
    for (int turn = 0; turn < turns; ++turn) {
      for (int world = first; world < end; ++world) {
        const bool pauses = pause_at_ends && turn > 0 && !batch_.is_running(world);
        if (steps_made_[world] == steps_ || pauses) continue;
        step_world(world, space);
        ask_network(world, space);
      }
      answer(space);
    }
  });
  return std::ranges::count(steps_made_, steps_) == batch_.size();
}

void Rollout::step_world(int world, Workspace& space) {
  const int step = steps_made_[world]++, rows = batch_.rows(), width = network_.action_width();
  for (int row = world; row < rows; row += batch_.size()) {
    const std::size_t at = place(step, row);
    experience_.acted[at] = batch_.is_playing(row);
    for (int k = 0; k < width; ++k) {
      // A network that has diverged must not take the worlds with it. Its loss will tell.
      const float drawn = experience_.actions[at * width + k];
      const float fit = network_.is_discrete() ? drawn : clamp(drawn, -1.0f, 1.0f);
      space.actions[row * width + k] = std::isnan(fit) ? 0 : fit;
    }
  }

  float* const costs =
      batch_.has_costs() ? &experience_.costs[place(step, 0) * kCostNames.size()] : nullptr;
  batch_.step_world(world, space.actions,
                    {.features = &experience_.features[place(step + 1, 0) * network_.features()],
                     .action_mask = mask_at(place(step + 1, 0)),
                     .terms = space.terms.data(),
                     .outcomes = &experience_.outcomes[place(step, 0)],
                     .costs = costs,
                     .clears_empty_seats = step + 1 == steps_});

  for (int row = world; row < rows; row += batch_.size()) {
    double reward = 0, penalty = 0;
    if (experience_.acted[place(step, row)]) {
      for (std::size_t k = row; k < space.terms.size(); k += rows) reward += space.terms[k];
      for (std::size_t term : penalty_terms_) penalty += space.terms.at(term * rows + row);
    }
    experience_.rewards[place(step, row)] = reward;
    experience_.penalties[place(step, row)] = static_cast<float>(penalty);
  }
}

// Queues the world's rows that need an action, or the value of where their time ran out.
void Rollout::ask_network(int world, Workspace& space) {
  const int step = steps_made_[world], width = network_.action_width();
  for (int row = world; row < batch_.rows(); row += batch_.size()) {
    const std::size_t at = place(step, row);
    const bool is_cut_off =
        step > 0 && experience_.outcomes[place(step - 1, row)] == Outcome::kTimeout;
    experience_.values[at] = 0;
    std::fill_n(&experience_.actions[at * width], width, 0.0f);
    if (!batch_.is_playing(row) && !is_cut_off) continue;
    if (space.waiting.size() == NetworkPass::kMostSamples) answer(space);
    space.pass.set_features(static_cast<int>(space.waiting.size()),
                            &experience_.features[at * network_.features()]);
    space.waiting.push_back(at);
  }
}

void Rollout::answer(Workspace& space) {
  if (space.waiting.empty()) return;
  [[maybe_unused]] const FlushDenormals flushing;
  space.pass.forward(static_cast<int>(space.waiting.size()));
  for (int sample = 0; sample < std::ssize(space.waiting); ++sample) {
    const std::size_t at = space.waiting[sample];
    const int row = static_cast<int>(at % batch_.rows());
    experience_.values[at] = *space.pass.outputs(network_.heads().value, sample);
    if (!batch_.is_playing(row)) continue;
    with_distribution(network_, space.pass, sample, mask_at(at), [&](const auto& policy) {
      float* const action = &experience_.actions[at * network_.action_width()];
      policy.draw(generators_[row], action);
      experience_.log_probabilities[at] = policy.log_probability(action);
    });
  }
  space.waiting.clear();
}

}  // namespace lanewise
