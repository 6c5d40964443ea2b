#include "measuring/feasibility.hpp"

namespace lanewise {

namespace {

constexpr double kSpareDistance = 0.01, kSpareSpeed = 0.01, kSpareAngle = 0.005;  // m, m/s, rad
constexpr double kSpareSlip = 0.03;  // rad between the path and the heading

const char* infeasibility_of(const State& from, const State& to, double wheelbase) {
  const double elapsed = to.time - from.time, gained = to.speed - from.speed;
  if (gained > kMaxAcceleration * elapsed + kSpareSpeed) return "accelerates by more than 4 m/s^2";
  if (-gained > kMaxBraking * elapsed + kSpareSpeed) return "brakes by more than 8 m/s^2";
  if (gained > 0 && to.speed > kTopSpeed + kSpareSpeed) return "accelerates beyond 50 m/s";

  // Along and across the mean heading, which is the chord's direction on an arc.
  const double turn = wrap_angle(to.heading - from.heading);
  const auto [cos, sin] = cos_sin(wrap_angle(from.heading) + turn / 2);
  const double dx = to.x - from.x, dy = to.y - from.y;
  const double distance = (cos * dx + sin * dy) / sinc(turn / 2), aside = cos * dy - sin * dx;
  const double slip = kSpareSlip + std::abs(turn) / 2;
  if (std::abs(aside) > std::abs(distance) * slip + kSpareDistance) return "slides sideways";

  // What speeding up and then braking, or the reverse, can change between two rows.
  constexpr double kSurge = kMaxAcceleration * kMaxBraking / (2 * (kMaxAcceleration + kMaxBraking));
  const double spare = kSurge * square(elapsed) + kSpareDistance;
  if (distance > max(from.speed, to.speed) * elapsed + spare ||
      distance < min(from.speed, to.speed) * elapsed - spare) {
    return "covers a distance that does not match its speeds";
  }
  // At full lock, the turning radius is the wheelbase.
  if (std::abs(turn) > (distance + kSpareDistance) / wheelbase + kSpareAngle) {
    return "turns more tightly than full lock allows";
  }
  return "";
}

}  // namespace

std::string infeasibility_of(std::span<const State> trajectory, double duration, double wheelbase) {
  // Between dense rows anything would fit into the tolerances, so each is also held against one
  // that is this much older.
  constexpr double kSpan = 0.05 - kTimeTolerance;  // s
  for (std::size_t row = 1, older = 0; row < trajectory.size(); ++row) {
    if (trajectory[row - 1].time > trajectory[0].time + duration - kTimeTolerance) break;
    while (trajectory[row].time - trajectory[older + 1].time >= kSpan) ++older;
    for (std::size_t from : {row - 1, older}) {
      const std::string found = infeasibility_of(trajectory[from], trajectory[row], wheelbase);
      if (!found.empty()) return found + " on the way to row " + std::to_string(row);
    }
  }
  return "";
}

}  // namespace lanewise
