// How a policy meets the vehicles that it drives. Players and learned traffic both come through
// here, so they see and act alike.
#pragma once

#include <memory>

#include "actions/action_set.hpp"
#include "observers/observer.hpp"
#include "simulation/noise.hpp"

namespace lanewise {

struct AgentInterface {
  std::shared_ptr<const ActionSet> actions;  // null if the vehicles' own drivers decide
  std::shared_ptr<const Observer> observer;  // null if the caller observes
  double dt;                                 // s between decisions

  int feature_count() const { return observer ? observer->size() : 0; }
  int action_width() const { return actions ? actions->width() : 0; }
  int choices() const { return actions ? actions->choices() : 0; }

  // Writes feature_count() features, and choices() flags unless `action_mask` is null.
  void observe(const View& perceived, float* features, bool* action_mask) const {
    if (observer) observer->observe(perceived, features);
    if (actions && action_mask) actions->mask(perceived, action_mask);
  }

  // Gives a vehicle the command of a checked action.
  void act(World& world, int slot, const double* action) const {
    if (!actions) return;
    give_command(world, slot,
                 actions->command(view_of(world, slot), action, static_cast<float>(dt)));
  }
};

}  // namespace lanewise
