// How a learner meets a world.
#pragma once

#include <memory>

#include "learning/actions.hpp"
#include "learning/observer.hpp"
#include "learning/reward.hpp"

namespace lanewise {

struct Task {
  ActionSet actions;
  std::shared_ptr<const Observer> observer;  // null if the caller observes
  double dt;                                 // s

  int feature_count() const { return observer ? observer->size() : 0; }

  // Steps `world` by the ego's checked action. `upcoming` is the one to be stepped next.
  RewardTerms play(World& world, const double* action, const Reward& reward,
                   const World& upcoming) const;

  // Writes feature_count() features, and a flag for each of the actions' choices.
  void show(const View& view, float* features, bool* action_mask) const;
};

}  // namespace lanewise
