#include "learning/actions.hpp"

#include <sstream>
#include <stdexcept>

#include "driving/idm.hpp"

namespace lanewise {

namespace {

bool lane_exists(const View& view, int shift) {
  return static_cast<bool>(
      view.world.map->shifted(view.world.vehicles.place(view.slot), shift).place);
}

}  // namespace

ActionSet ActionSet::macro() {
  ActionSet set;
  for (float acceleration : {0.0f, 1.0f, kMaxAcceleration, -1.0f, -kFirmBraking}) {
    set.commands_.push_back({Control::kTracking, acceleration});
  }
  for (int side : {kLeft, kRight}) set.commands_.push_back({Control::kTracking, 0, 0, side});
  return set;
}

ActionSet ActionSet::continuous(float max_steering, float steering_rate) {
  ActionSet set;
  set.max_steering_ = max_steering;
  set.steering_rate_ = steering_rate;
  return set;
}

ActionSet ActionSet::primitives(const std::vector<float>& accelerations,
                                const std::vector<float>& steering_angles) {
  ActionSet set;
  for (float acceleration : accelerations) {
    for (float steering : steering_angles) {
      set.commands_.push_back({Control::kSteering, acceleration, steering});
    }
  }
  return set;
}

void ActionSet::check(std::span<const double> actions) const {
  for (std::size_t k = 0; k < actions.size(); ++k) {
    const double value = actions[k];
    const bool is_choice = value >= 0 && value < choices() && value == std::floor(value);
    if (choices() > 0 ? is_choice : std::isfinite(value)) continue;
    std::ostringstream message;
    message << "action " << value;
    if (std::ssize(actions) > width()) message << " for environment " << k / width();
    if (choices() > 0) {
      message << " is not a whole number from 0 to " << choices() - 1;
    } else {
      message << " is not finite";
    }
    throw std::invalid_argument(message.str());
  }
}

Command ActionSet::chosen(const View& view, int choice) const {
  Command command = commands_[choice];
  if (command.control == Control::kTracking) {
    command.lane_shift += view.command.lane_shift;
    if (!lane_exists(view, command.lane_shift)) command.lane_shift = view.command.lane_shift;
  }
  return command;
}

Command ActionSet::command(const View& view, const double* action, float period) const {
  if (choices() > 0) return chosen(view, static_cast<int>(*action));
  const auto pedal = static_cast<float>(clamp(action[0], -1.0, 1.0));
  const auto wheel = static_cast<float>(clamp(action[1], -1.0, 1.0));
  const float steering = steering_rate_ > 0
                             ? view.command.steering + wheel * steering_rate_ * period
                             : wheel * max_steering_;
  return {Control::kSteering, pedal * (pedal > 0 ? kMaxAcceleration : kFirmBraking),
          clamp(steering, -max_steering_, max_steering_)};
}

void ActionSet::nearest(const View& view, const Command& wanted, float period,
                        double* action) const {
  if (choices() == 0) {
    const float pedal =
        wanted.acceleration / (wanted.acceleration > 0 ? kMaxAcceleration : kFirmBraking);
    const float wheel = steering_rate_ > 0
                            ? (wanted.steering - view.command.steering) / (steering_rate_ * period)
                            : wanted.steering / max_steering_;
    action[0] = clamp(pedal, -1.0f, 1.0f);
    action[1] = clamp(wheel, -1.0f, 1.0f);
    return;
  }
  constexpr double kLaneCost = 1000;  // more than any difference in the controls
  double least = kInfinity;
  *action = 0;
  for (int choice = 0; choice < choices(); ++choice) {
    const Command offered = chosen(view, choice);
    const double cost = kLaneCost * std::abs(offered.lane_shift - wanted.lane_shift) +
                        std::abs(offered.acceleration - wanted.acceleration) +
                        std::abs(offered.steering - wanted.steering);
    if (cost >= least) continue;
    least = cost;
    *action = choice;
  }
}

void ActionSet::mask(const View& view, bool* possible) const {
  for (const Command& choice : commands_) {
    *possible++ =
        choice.lane_shift == 0 || lane_exists(view, view.command.lane_shift + choice.lane_shift);
  }
}

}  // namespace lanewise
