#include "measuring/comfort.hpp"

#include <algorithm>

#include "world/world.hpp"

namespace lanewise {

namespace {

using Signal = std::vector<double>;

constexpr double kPeriod = 0.1;                                           // s
constexpr int kAccelerationWindow = 9, kJerkWindow = 15, kYawWindow = 5;  // samples

constexpr double kMostAcceleration = 2.40, kMostBraking = 4.05, kMostLateral = 4.89;  // m/s^2
constexpr double kMostLongitudinalJerk = 4.13, kMostJerk = 8.37;                      // m/s^3
constexpr double kMostYawRate = 0.95, kMostYawAcceleration = 1.93;  // rad/s, rad/s^2

// A Savitzky-Golay filter: the value, or a derivative, of the parabola that fits the window around
// each sample. At the ends the window stays inside the signal.
Signal filtered(const Signal& signal, int window, int derivative) {
  const int count = static_cast<int>(signal.size());
  window = min(window, count);
  // 1, t and t^2 - spread are orthogonal on the window, so each is fitted by itself.
  const double middle = (window - 1) / 2.0, spread = (window * window - 1) / 12.0;
  const double slope_norm = window * spread, bend_norm = slope_norm * (window * window - 4) / 15;
  Signal result(count);
  for (int at = 0; at < count; ++at) {
    const int first = clamp(at - window / 2, 0, count - window);
    double level = 0, slope = 0, bend = 0;
    for (int k = 0; k < window; ++k) {
      const double value = signal[first + k], t = k - middle;
      level += value;
      slope += value * t;
      bend += value * (t * t - spread);
    }
    slope = window > 1 ? slope / slope_norm : 0;
    bend = window > 2 ? bend / bend_norm : 0;
    const double t = at - first - middle;
    const double derivatives[] = {level / window + slope * t + bend * (t * t - spread),
                                  (slope + 2 * bend * t) / kPeriod, 2 * bend / square(kPeriod)};
    result[at] = derivatives[derivative];
  }
  return result;
}

double peak(const Signal& signal, double sign) {
  double highest = 0;
  for (double value : signal) highest = std::max(highest, sign * value);
  return highest;
}

double peak(const Signal& signal) { return max(peak(signal, 1), peak(signal, -1)); }

}  // namespace

MotionHistory::MotionHistory(double time, double speed, double heading)
    : start_(time),
      time_(time),
      speed_(speed),
      heading_(heading),
      speeds_{speed},
      headings_{heading} {}

void MotionHistory::extend(double time, double speed, double heading) {
  heading = heading_ + wrap_angle(heading - heading_);
  const auto due = [&] { return start_ + kPeriod * static_cast<double>(speeds_.size()); };
  while (due() < time + kTimeTolerance) {
    const double share = (due() - time_) / (time - time_);
    speeds_.push_back(std::lerp(speed_, speed, share));
    headings_.push_back(std::lerp(heading_, heading, share));
  }
  time_ = time;
  speed_ = speed;
  heading_ = heading;
}

Comfort MotionHistory::comfort() const {
  Signal along, across;
  for (std::size_t k = 1; k < speeds_.size(); ++k) {
    along.push_back((speeds_[k] - speeds_[k - 1]) / kPeriod);
    across.push_back((speeds_[k] + speeds_[k - 1]) / 2 * (headings_[k] - headings_[k - 1]) /
                     kPeriod);
  }
  along = filtered(along, kAccelerationWindow, 0);
  across = filtered(across, kAccelerationWindow, 0);
  const Signal jerk_along = filtered(along, kJerkWindow, 1);
  Signal jerk = filtered(across, kJerkWindow, 1);
  for (std::size_t k = 0; k < jerk.size(); ++k) jerk[k] = std::hypot(jerk[k], jerk_along[k]);

  Comfort result{peak(along, 1), peak(along, -1), peak(across), peak(jerk), false};
  result.is_within_bounds = result.acceleration <= kMostAcceleration &&
                            result.braking <= kMostBraking &&
                            result.lateral_acceleration <= kMostLateral &&
                            result.jerk <= kMostJerk && peak(jerk_along) <= kMostLongitudinalJerk &&
                            peak(filtered(headings_, kYawWindow, 1)) <= kMostYawRate &&
                            peak(filtered(headings_, kYawWindow, 2)) <= kMostYawAcceleration;
  return result;
}

}  // namespace lanewise
