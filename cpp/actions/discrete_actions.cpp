// The action sets that choose from a list of commands.
#include "actions/action_set.hpp"
#include "driving/idm.hpp"

namespace lanewise {

namespace {

class CommandList final : public ActionSet {
 public:
  // A command's lane shift is relative to the present target lane.
  explicit CommandList(std::vector<Command> commands)
      : ActionSet(static_cast<int>(commands.size()), 1), commands_(std::move(commands)) {}

  Command command(const View& view, const double* action, float /*period*/) const override {
    Command chosen = commands_[static_cast<int>(*action)];
    if (chosen.control == Control::kTracking)
      chosen.lane_shift = shift_after(view, chosen.lane_shift);
    return chosen;
  }

  void mask(const View& view, bool* possible) const override {
    for (const Command& choice : commands_) {
      *possible++ =
          choice.lane_shift == 0 || shift_after(view, choice.lane_shift) != view.command.lane_shift;
    }
  }

 private:
  std::vector<Command> commands_;
};

std::shared_ptr<ActionSet> macro(const Options&) {
  std::vector<Command> commands;
  for (float acceleration : {0.0f, 1.0f, kMaxAcceleration, -1.0f, -kFirmBraking}) {
    commands.push_back({Control::kTracking, acceleration});
  }
  for (int side : {kLeft, kRight}) commands.push_back({Control::kTracking, 0, 0, side});
  return std::make_shared<CommandList>(commands);
}

std::shared_ptr<ActionSet> primitives(const Options& options) {
  std::vector<Command> commands;
  for (float acceleration : options.numbers("accelerations")) {
    for (float steering : options.numbers("steering_angles")) {
      commands.push_back({Control::kSteering, acceleration, steering});
    }
  }
  return std::make_shared<CommandList>(commands);
}

const Registered<ActionSetFactory> kMacro("macro", macro), kPrimitives("primitives", primitives);

}  // namespace

}  // namespace lanewise
