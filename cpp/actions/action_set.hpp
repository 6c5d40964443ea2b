// Action sets: what a policy's output asks of the vehicle.
#pragma once

#include <memory>
#include <span>

#include "runtime/registry.hpp"
#include "world/world.hpp"

namespace lanewise {

// An action is one of several choices, or a few numbers that each lie from -1 to 1.
class ActionSet {
 public:
  virtual ~ActionSet() = default;

  // How many actions there are to choose from; 0 if they are continuous.
  int choices() const { return choices_; }
  // How many numbers make one action.
  int width() const { return width_; }

  // Throws unless every number is fit to be part of an action.
  void check(std::span<const double> actions) const;

  // The command for a checked action that is to hold for `period` seconds.
  virtual Command command(const View& view, const double* action, float period) const = 0;

  // Writes the action whose command comes closest to `wanted`, which is how a teacher's plan is
  // put into actions. By default it tries every choice, and the lane counts above all else.
  virtual void nearest(const View& view, const Command& wanted, float period, double* action) const;

  // Writes choices() flags: which actions are possible. By default all are.
  virtual void mask(const View& view, bool* possible) const;

 protected:
  ActionSet(int choices, int width) : choices_(choices), width_(width) {}

 private:
  int choices_, width_;
};

// The lane shift once the target has moved by `change` lanes. It stays if there is no lane there.
inline int shift_after(const View& view, int change) {
  const int shift = view.command.lane_shift + change;
  const bool exists = bool(view.world.map->shifted(view.world.users.place(view.slot), shift).place);
  return exists ? shift : view.command.lane_shift;
}

// Makes an action set from its options. Register it under the set's name.
using ActionSetFactory = std::shared_ptr<ActionSet>(const Options& options);

}  // namespace lanewise
