// The action set of a pedal and a steering wheel.
#include "actions/action_set.hpp"
#include "driving/idm.hpp"

namespace lanewise {

namespace {

// The acceleration (m/s^2) at full pedal, in the direction of `sign`.
float full_pedal(float sign) { return sign > 0 ? kMaxAcceleration : kFirmBraking; }

class PedalAndWheel final : public ActionSet {
 public:
  explicit PedalAndWheel(const Options& options)
      : ActionSet(0, 2),
        max_steering_(options.number("max_steering")),
        steering_rate_(options.number("steering_rate", 0)) {}

  Command command(const View& view, const double* action, float period) const override {
    const auto pedal = static_cast<float>(clamp(action[0], -1.0, 1.0));
    const auto wheel = static_cast<float>(clamp(action[1], -1.0, 1.0));
    const float steering = steering_rate_ > 0
                               ? view.command.steering + wheel * steering_rate_ * period
                               : wheel * max_steering_;
    return {Control::kSteering, pedal * full_pedal(pedal),
            clamp(steering, -max_steering_, max_steering_)};
  }

  void nearest(const View& view, const Command& wanted, float period,
               double* action) const override {
    const float wheel = steering_rate_ > 0
                            ? (wanted.steering - view.command.steering) / (steering_rate_ * period)
                            : wanted.steering / max_steering_;
    action[0] = clamp(wanted.acceleration / full_pedal(wanted.acceleration), -1.0f, 1.0f);
    action[1] = clamp(wheel, -1.0f, 1.0f);
  }

 private:
  float max_steering_;   // rad
  float steering_rate_;  // rad/s; if positive, an action turns the wheel instead of setting it
};

const Registered<ActionSetFactory> kContinuous(
    "continuous", [](const Options& options) -> std::shared_ptr<ActionSet> {
      return std::make_shared<PedalAndWheel>(options);
    });

}  // namespace

}  // namespace lanewise
