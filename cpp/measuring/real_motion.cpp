#include "measuring/real_motion.hpp"

#include <algorithm>

#include "measuring/feasibility.hpp"
#include "simulation/plan_tracking.hpp"

namespace lanewise {

void RealMotion::begin_step(const World& world, int ego, std::span<const State> plan,
                            double duration) {
  rows_.clear();
  if (plan.empty()) return;
  const double end = world.time + duration;
  if (!infeasibility_of(plan, end - plan.front().time, world.users.wheelbase[ego]).empty()) {
    note_impossible(world.time);
  }
  rows_.push_back(state_of(world, ego));
  for (const State& row : plan.subspan(1)) {
    if (row.time > end - kTimeTolerance) break;
    if (row.time > world.time + kTimeTolerance) rows_.push_back(row);
  }
  rows_.push_back(interpolate(plan, end));
  rows_.back().time = end;
}

Vector RealMotion::velocity(const World& world, int ego, double since) {
  // Rows that lie a second apart may differ by so much from the straight line between them.
  constexpr float kMostUnstated = 2;  // m/s
  const Vector stated{world.users.speed[ego], 0};
  if (rows_.empty()) return stated;
  // Only from row to row do the positions and the speeds have to agree.
  const auto first = rows_.begin() + 1, last = rows_.end() - 1;
  const auto from = std::ranges::upper_bound(first, last, since + kTimeTolerance, {}, &State::time);
  const auto to =
      std::ranges::lower_bound(from, last, world.time - kTimeTolerance, {}, &State::time);
  const Vector unstated = unstated_velocity(from[-1], *to);
  if (norm(unstated) > kMostUnstated) note_impossible(since);
  return stated + unstated;
}

void RealMotion::report(Readings& readings) const {
  const bool is_impossible = impossible_since_ < kInfinity;
  readings.add("impossible", is_impossible);
  if (is_impossible) readings.add(Event{impossible_since_, "impossible"});
}

}  // namespace lanewise
