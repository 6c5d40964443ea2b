// Action sets: what a policy's output asks of the vehicle.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

class ActionSet {
 public:
  static ActionSet macro();
  // With a positive `steering_rate` (rad/s), the second value turns the wheel instead of setting
  // it.
  static ActionSet continuous(float max_steering, float steering_rate);
  static ActionSet primitives(const std::vector<float>& accelerations,
                              const std::vector<float>& steering_angles);

  // How many actions there are to choose from; 0 if they are continuous.
  int choices() const { return static_cast<int>(commands_.size()); }
  // How many numbers make one action.
  int width() const { return choices() > 0 ? 1 : 2; }

  // Throws unless every number is fit to be part of an action.
  void check(std::span<const double> actions) const;

  // The command for a checked action that is to hold for `period` seconds.
  Command command(const View& view, const double* action, float period) const;

  // Writes the action whose command comes closest to `wanted`. The lane counts above all else.
  void nearest(const View& view, const Command& wanted, float period, double* action) const;

  // Writes choices() flags: which actions are possible.
  void mask(const View& view, bool* possible) const;

 private:
  Command chosen(const View& view, int choice) const;

  std::vector<Command> commands_;  // a choice's lane shift is relative to the present target
  float max_steering_ = 0, steering_rate_ = 0;
};

}  // namespace lanewise
