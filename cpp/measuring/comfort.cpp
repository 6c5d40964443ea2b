#include "measuring/comfort.hpp"

#include "measuring/savitzky_golay.hpp"

namespace lanewise {

namespace {

constexpr double kPeriod = 0.1;                                           // s
constexpr int kAccelerationWindow = 8, kJerkWindow = 15, kYawWindow = 5;  // samples

struct Bound {
  const char* metric;
  Peak Comfort::* peak;
  double most;
};

constexpr ComfortBounds kMost;
constexpr Bound kBounds[] = {
    {"max_acceleration", &Comfort::acceleration, kMost.acceleration},
    {"max_braking", &Comfort::braking, kMost.braking},
    {"max_lateral_acceleration", &Comfort::lateral_acceleration, kMost.lateral_acceleration},
    {"max_jerk", &Comfort::jerk, kMost.jerk},
    {"max_longitudinal_jerk", &Comfort::longitudinal_jerk, kMost.longitudinal_jerk},
    {"max_yaw_rate", &Comfort::yaw_rate, kMost.yaw_rate},
    {"max_yaw_acceleration", &Comfort::yaw_acceleration, kMost.yaw_acceleration}};

}  // namespace

void Comfort::report(Readings& readings) const {
  bool is_comfortable = true;
  for (const auto& [metric, peak, most] : kBounds) {
    const auto [value, time] = this->*peak;
    readings.add(metric, value);
    if (value <= most) continue;
    is_comfortable = false;
    readings.add(Event{time, metric, kNone, value});
  }
  readings.add("comfortable", is_comfortable);
}

MotionHistory::MotionHistory(double time, Vector velocity, double heading)
    : start_(time), time_(time), last_{velocity.x, velocity.y, heading}, rows_{last_} {}

void MotionHistory::extend(double time, Vector velocity, double heading) {
  const Row next{velocity.x, velocity.y, last_.heading + wrap_angle(heading - last_.heading)};
  const auto due = [&] { return start_ + kPeriod * static_cast<double>(rows_.size()); };
  while (due() < time + kTimeTolerance) {
    const double share = (due() - time_) / (time - time_);
    rows_.push_back({std::lerp(last_.forward, next.forward, share),
                     std::lerp(last_.left, next.left, share),
                     std::lerp(last_.heading, next.heading, share)});
  }
  time_ = time;
  last_ = next;
}

Comfort MotionHistory::comfort() const {
  Signal along, across, total, headings{rows_.front().heading};
  for (std::size_t k = 1; k < rows_.size(); ++k) {
    const Row &from = rows_[k - 1], &to = rows_[k];
    const double turned = (from.forward + to.forward) / 2 * (to.heading - from.heading);
    along.push_back((to.forward - from.forward) / kPeriod);
    across.push_back((turned + to.left - from.left) / kPeriod);
    total.push_back(std::sqrt(square(along.back()) + square(across.back())));
    headings.push_back(to.heading);
  }
  for (Signal* each : {&along, &across, &total}) {
    *each = savitzky_golay(*each, kAccelerationWindow, 2);
  }

  const auto peak_of = [&](const Signal& signal, auto size) {
    Peak peak;
    for (std::size_t k = 0; k < signal.size(); ++k) {
      const double value = size(signal[k]);
      if (value > peak.value) peak = {value, start_ + kPeriod * static_cast<double>(k)};
    }
    return peak;
  };
  const auto peak_rate = [&](const Signal& signal, int window, int order, int derivative) {
    const double unit = derivative == 1 ? kPeriod : square(kPeriod);
    return peak_of(savitzky_golay(signal, window, order, derivative),
                   [&](double value) { return std::abs(value) / unit; });
  };
  return {.acceleration = peak_of(along, [](double value) { return value; }),
          .braking = peak_of(along, [](double value) { return -value; }),
          .lateral_acceleration = peak_of(across, [](double value) { return std::abs(value); }),
          .jerk = peak_rate(total, kJerkWindow, 2, 1),
          .longitudinal_jerk = peak_rate(along, kJerkWindow, 2, 1),
          .yaw_rate = peak_rate(headings, kYawWindow, 2, 1),
          .yaw_acceleration = peak_rate(headings, kYawWindow, 3, 2)};
}

}  // namespace lanewise
