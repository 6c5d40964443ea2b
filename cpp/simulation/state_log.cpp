#include "simulation/state_log.hpp"

#include <algorithm>
#include <array>

namespace lanewise {

namespace {

constexpr double kFinest = 0.05;     // s; shorter steps are thinned out to this
constexpr double kLongestGap = 2.5;  // s between two states that still belong together

}  // namespace

std::span<const std::shared_ptr<const StateLog::Frame>> StateLog::before(double time) const {
  const auto is_earlier = [&](const auto& frame) { return frame->time < time - kTimeTolerance; };
  return {frames_.begin(), std::ranges::partition_point(frames_, is_earlier)};
}

StateLog StateLog::with(const World& world) const {
  const RoadUsers& users = world.users;
  auto frame = std::make_shared<Frame>();
  frame->time = world.time;
  frame->noise = viewer_ ? ObservationNoise{} : observation_noise_in(world);
  frame->ids.reserve(users.slots);
  frame->states.reserve(users.slots);
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot)) continue;
    frame->ids.push_back(users.id[slot]);
    frame->states.push_back(state_of(world, slot));
  }

  auto kept = before(world.time);
  while (kept.size() > 1 && kept[1]->time <= world.time - kSpan) kept = kept.subspan(1);
  StateLog log;
  log.viewer_ = viewer_;
  log.frames_.reserve(kept.size() + 1);
  log.frames_.assign(kept.begin(), kept.end());
  if (kept.size() > 2 && kept.back()->time - kept.end()[-3]->time < kFinest + kTimeTolerance)
    log.frames_.erase(log.frames_.end() - 2);
  log.frames_.push_back(std::move(frame));
  return log;
}

StateLog StateLog::seen_by(std::int64_t viewer) const {
  StateLog log = *this;
  log.viewer_ = viewer;
  return log;
}

std::optional<State> StateLog::find(const Frame& frame, std::int64_t id, std::size_t& hint) const {
  if (hint >= frame.ids.size() || frame.ids[hint] != id)
    hint = std::ranges::find(frame.ids, id) - frame.ids.begin();
  if (hint == frame.ids.size()) return {};
  State state = frame.states[hint];
  if (viewer_ && id != *viewer_ && frame.noise.deviation > 0) {
    const Motion<float> error = frame.noise.error(*viewer_, id);
    state.x += error.x;
    state.y += error.y;
    state.speed = max(state.speed + error.speed, 0.0);
  }
  return state;
}

std::vector<State> StateLog::states_at(const World& world, std::span<const int> slots,
                                       std::span<const double> times) const {
  const auto frames = before(world.time);
  const auto time_of = [&](std::size_t k) {
    return k < frames.size() ? frames[k]->time : world.time;
  };
  std::vector<State> states;
  for (const int slot : slots) {
    std::size_t hint = 0, next = 0;
    const auto state_in = [&](std::size_t k) -> std::optional<State> {
      return k < frames.size() ? find(*frames[k], world.users.id[slot], hint)
                               : state_of(world, slot);
    };
    for (const double time : times) {
      while (next < frames.size() && time_of(next) < time - kTimeTolerance) ++next;
      std::optional<State> state = state_in(next);
      if (state && state->time > time + kTimeTolerance) {
        const auto earlier = next > 0 ? state_in(next - 1) : std::nullopt;
        if (earlier && state->time - earlier->time < kLongestGap) {
          state = interpolate(std::array{*earlier, *state}, time);
          state->heading = wrap_angle(state->heading);
        } else {
          state.reset();
        }
      }
      states.push_back(state.value_or(kUnknownState));
    }
  }
  return states;
}

std::vector<double> StateLog::accelerations(const World& world, std::span<const int> slots) const {
  std::vector<double> values(slots.size());
  const auto frames = before(world.time);
  if (frames.empty() || world.time - frames.back()->time >= kLongestGap) return values;
  for (std::size_t k = 0, hint = 0; k < slots.size(); ++k, ++hint) {
    if (const auto last = find(*frames.back(), world.users.id[slots[k]], hint))
      values[k] = (state_of(world, slots[k]).speed - last->speed) / (world.time - last->time);
  }
  return values;
}

}  // namespace lanewise
