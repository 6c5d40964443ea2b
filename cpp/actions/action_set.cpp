#include "actions/action_set.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace lanewise {

void ActionSet::check(std::span<const double> actions) const {
  for (std::size_t k = 0; k < actions.size(); ++k) {
    const double value = actions[k];
    const bool is_choice = value >= 0 && value < choices() && value == static_cast<int>(value);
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

void ActionSet::nearest(const View& view, const Command& wanted, float period,
                        double* action) const {
  constexpr double kLaneCost = 1000;  // more than any difference in the controls
  double least = kInfinity;
  *action = 0;
  for (double choice = 0; choice < choices(); ++choice) {
    const Command offered = command(view, &choice, period);
    const double cost = kLaneCost * std::abs(offered.lane_shift - wanted.lane_shift) +
                        std::abs(offered.acceleration - wanted.acceleration) +
                        std::abs(offered.steering - wanted.steering);
    if (cost >= least) continue;
    least = cost;
    *action = choice;
  }
}

void ActionSet::mask(const View&, bool* possible) const { std::fill_n(possible, choices(), true); }

}  // namespace lanewise
