// The action set `smooth`: choices of an acceleration and of a line to drive on, which the vehicle
// takes up without a jolt. Nothing here looks at other road users, lights or signs.
#include <array>

#include "actions/action_set.hpp"

namespace lanewise {

namespace {

constexpr std::array kAccelerations{0.0f, 0.5f, 1.2f, 2.2f, -0.5f, -1.2f, -2.4f, -3.7f};  // m/s^2
constexpr float kFirmest = -kAccelerations.back(), kGentleBraking = 2.4f;

// The choices after those of kAccelerations.
enum Choice {
  kFullBraking = kAccelerations.size(),
  kChangeLeft,
  kChangeRight,
  kCentre,
  kEdgeLeft,
  kEdgeRight,
  kPass,
  kChoices,
};

// In m/s^3: as a rule, towards firm braking, and into and out of full braking. At the ends of an
// episode, the score's filter sees a turn from one ramp to the other as twice the jerk.
constexpr float kJerk = 2.0f, kFirmJerk = 3.5f, kEmergencyJerk = 20;

// One step of the acceleration towards `wanted`.
float approach(const View& view, float wanted, float period) {
  const float speed = view.world.users.speed[view.slot];
  // Brakes that only hold the vehicle are put on and released at once.
  if (speed == 0 && wanted < 0) return wanted;
  const float asked = view.command.given_acceleration();
  const float before = speed == 0 ? max(asked, 0.0f) : asked;
  if (wanted < -kFirmest) return max(wanted, before - kEmergencyJerk * period);
  if (before < -kFirmest) return min(before + kEmergencyJerk * period, -kFirmest);

  const float jerk = wanted < -kGentleBraking ? kFirmJerk : kJerk;
  constexpr float kFirstBraking = 3.2f;  // m/s^2
  // An episode gives no acceleration to start from, so one who has to brake is doing so already.
  // With a delay it does give one: the vehicle coasts until the first command arrives.
  const bool is_unbound = view.world.time == 0 && view.world.imperfections.action_delay == 0;
  const float lowest = is_unbound ? -kFirstBraking : before - jerk * period;
  const float next = clamp(wanted, lowest, before + kJerk * period);
  // Easing off like this ends the braking just as the vehicle stops.
  constexpr float kLastBraking = 0.6f;  // m/s^2
  const float eased = std::sqrt(2 * kJerk * speed) - kJerk * period / 2;
  return max(next, -max(eased, kLastBraking));
}

// The metres left of the centre line at which a choice drives, if the road has room for that.
std::optional<float> offset_of(const View& view, int choice) {
  constexpr float kEdging = 0.8f, kLeastEdging = 0.25f, kPassing = 2.3f, kKerbGap = 0.15f;  // m
  const Map& map = *view.world.map;
  const RoadUsers& users = view.world.users;
  const Place place = users.place(view.slot);
  const AdjacentPlace oncoming = map.oncoming(place);
  if (choice == kCentre) return 0;
  if (choice == kPass) {
    return oncoming.place ? std::optional(std::copysign(kPassing, oncoming.offset)) : std::nullopt;
  }
  const int side = choice == kEdgeLeft ? kLeft : kRight;
  const auto sign = static_cast<float>(side);
  if (map.shifted(place, side).place || oncoming.offset * sign > 0) return sign * kEdging;
  const float room = users.lane_half_width[view.slot] - users.half_width[view.slot] - kKerbGap;
  return room < kLeastEdging ? std::nullopt : std::optional(sign * min(room, kEdging));
}

// The command with another line to drive on, unless the road has no such line or it is on it.
std::optional<Command> steered(const View& view, int choice, Command command) {
  constexpr float kSameLine = 0.2f;  // m
  if (choice == kChangeLeft || choice == kChangeRight) {
    command.lane_shift += choice == kChangeLeft ? kLeft : kRight;
    command.offset = 0;
    const Place own = view.world.users.place(view.slot);
    const bool is_there = static_cast<bool>(view.world.map->shifted(own, command.lane_shift).place);
    return is_there && std::abs(command.lane_shift) <= 1 ? std::optional(command) : std::nullopt;
  }
  const std::optional<float> offset = offset_of(view, choice);
  if (!offset || command.lane_shift != 0 || std::abs(*offset - command.offset) < kSameLine)
    return {};
  command.offset = *offset;
  return command;
}

class SmoothActions final : public ActionSet {
 public:
  SmoothActions() : ActionSet(kChoices, 1) {}

  Command command(const View& view, const double* action, float period) const override {
    const int choice = static_cast<int>(*action);
    // A choice of a line keeps the acceleration, short of full braking.
    const float kept = view.command.given_acceleration();
    const float wanted = choice < kFullBraking    ? kAccelerations[choice]
                         : choice == kFullBraking ? -kMaxBraking
                                                  : max(kept, -kFirmest);
    const Command command{Control::kSmooth, approach(view, wanted, period), 0,
                          view.command.lane_shift, view.command.offset};
    return choice > kFullBraking ? steered(view, choice, command).value_or(command) : command;
  }

  void mask(const View& view, bool* possible) const override {
    for (int choice = 0; choice < kChoices; ++choice) {
      possible[choice] = choice <= kFullBraking || steered(view, choice, view.command);
    }
  }

  // The line comes first. The acceleration is the one asked for, and not the next step towards it.
  void nearest(const View& view, const Command& wanted, float, double* action) const override {
    constexpr float kLaneCost = 1000;  // m
    const auto miss = [&](const Command& offered) {
      return kLaneCost * static_cast<float>(std::abs(offered.lane_shift - wanted.lane_shift)) +
             std::abs(offered.offset - wanted.offset);
    };
    int best = wanted.acceleration < -kFirmest - 1 ? kFullBraking : 0;
    for (int choice = 1; choice < kFullBraking && best != kFullBraking; ++choice) {
      if (std::abs(kAccelerations[choice] - wanted.acceleration) <
          std::abs(kAccelerations[best] - wanted.acceleration)) {
        best = choice;
      }
    }
    float least = miss(view.command);
    for (int choice = kChangeLeft; choice < kChoices && best != kFullBraking; ++choice) {
      const std::optional<Command> offered = steered(view, choice, view.command);
      if (!offered || miss(*offered) >= least) continue;
      least = miss(*offered);
      best = choice;
    }
    *action = best;
  }
};

const Registered<ActionSetFactory> kSmooth("smooth",
                                           [](const Options&) -> std::shared_ptr<ActionSet> {
                                             return std::make_shared<SmoothActions>();
                                           });

}  // namespace

}  // namespace lanewise
