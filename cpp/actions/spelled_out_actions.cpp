// Commands as plain numbers, for the action sets that are written in Python.
#include "actions/action_set.hpp"

namespace lanewise {

namespace {

// An action is the acceleration in m/s^2, whether the vehicle is steered, the steering angle in rad
// if it is, and otherwise the side to which its target lane moves.
class SpelledOut final : public ActionSet {
 public:
  SpelledOut() : ActionSet(0, 4) {}

  Command command(const View& view, const double* action, float /*period*/) const override {
    constexpr double kBeyondAnyVehicle = 100;
    const auto number = [&](int k) {
      return static_cast<float>(clamp(action[k], -kBeyondAnyVehicle, kBeyondAnyVehicle));
    };
    if (action[1] != 0) return {Control::kSteering, number(0), number(2)};
    const int side = (action[3] > 0) - (action[3] < 0);
    return {Control::kTracking, number(0), 0, shift_after(view, side)};
  }
};

const Registered<ActionSetFactory> kSpelledOut("spelled_out",
                                               [](const Options&) -> std::shared_ptr<ActionSet> {
                                                 return std::make_shared<SpelledOut>();
                                               });

}  // namespace

}  // namespace lanewise
