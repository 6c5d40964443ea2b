#include "learning/task.hpp"

#include "simulation/imperfect_ego.hpp"
#include "simulation/step.hpp"

namespace lanewise {

RewardTerms Task::play(World& world, const double* action, const Reward& reward,
                       const World& upcoming) const {
  const RewardBaseline before(world, world.ego);
  command_ego(world, actions.command(view_of(world, world.ego), action, static_cast<float>(dt)));
  step_before(upcoming, world, dt);
  return reward_terms(before, world, world.ego, reward);
}

void Task::show(const View& view, float* features, bool* action_mask) const {
  if (observer) observer->observe(view, features);
  actions.mask(view, action_mask);
}

}  // namespace lanewise
