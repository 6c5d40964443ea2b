// The road users' states before a world's last few steps, from which a view tells their history.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "simulation/noise.hpp"
#include "simulation/trajectory.hpp"

namespace lanewise {

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
inline constexpr State kUnknownState{kUnknown, kUnknown, kUnknown, kUnknown, kUnknown};

// Constant, so that a view keeps the log of its own moment. Logs share their frames.
class StateLog {
 public:
  static constexpr double kSpan = 5;  // s that it reaches back

  // This log with a world's present states added, in place of any that are no earlier.
  StateLog with(const World& world) const;

  // This log as a vehicle with observation noise saw it. Worlds that are added later are taken as
  // they are, since they come from its noisy view.
  StateLog seen_by(std::int64_t viewer) const;

  // For each slot, its states at the `times`, which rise and end no later than the world's own.
  // A state is NaN where the road user was not seen.
  std::vector<State> states_at(const World& world, std::span<const int> slots,
                               std::span<const double> times) const;

  // For each slot, the mean acceleration since the last frame, or 0 if it is not in that.
  std::vector<double> accelerations(const World& world, std::span<const int> slots) const;

 private:
  struct Frame {
    double time;
    std::vector<std::int64_t> ids;
    std::vector<State> states;  // the true ones
    ObservationNoise noise;
  };

  // The frames that are earlier than `time`.
  std::span<const std::shared_ptr<const Frame>> before(double time) const;
  // `hint` is a likely index into the frame.
  std::optional<State> find(const Frame& frame, std::int64_t id, std::size_t& hint) const;

  std::vector<std::shared_ptr<const Frame>> frames_;  // by rising time
  std::optional<std::int64_t> viewer_;
};

}  // namespace lanewise
