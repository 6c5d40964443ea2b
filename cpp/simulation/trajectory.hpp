// Trajectories, the answers of Plan: states in the map's own coordinates, by rising time.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "world/world.hpp"

namespace lanewise {

// Laid out as one row of a float64 array (n, 5).
struct State {
  double time, x, y, heading, speed;
};

// A trajectory without faults, for a vehicle under Control::kTrajectory.
struct Plan {
  int slot;
  std::span<const State> trajectory;
};

State state_of(const World& world, int slot);
Motion<float> to_motion(const Map& map, const State& state);

// Notes by how much a road user's motion, which was rounded from `state`, differs from it.
void keep_rounding_errors(World& world, int slot, const State& state);

// What makes a state unusable, or "" if nothing does.
std::string fault_in(const Map& map, const State& state);

// `to_motion`, or an error that names the vehicle if its state is unusable.
Motion<float> checked_motion(const Map& map, const State& state, std::int64_t id);

// What keeps a vehicle from following `trajectory` for `duration` seconds, or "" if nothing does.
std::string fault_in(const World& world, int slot, std::span<const State> trajectory,
                     double duration);

// The state at `time`, interpolated linearly.
State interpolate(std::span<const State> trajectory, double time);

// The constant controls that come closest to a trajectory over its first `duration` seconds.
Command controls_along(std::span<const State> trajectory, double duration, double wheelbase);

// The trajectory under constant controls. Its heading is continuous, not wrapped.
std::vector<State> single_track(const State& start, double acceleration, double steering,
                                double duration, double wheelbase);

// Into how many sub-steps of at most `longest` seconds a duration divides.
inline int substep_count(double duration, double longest) {
  return max(1, static_cast<int>(std::ceil((duration - kTimeTolerance) / longest)));
}

}  // namespace lanewise
