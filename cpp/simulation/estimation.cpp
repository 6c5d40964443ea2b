#include "simulation/estimation.hpp"

#include <algorithm>

#include "world/localisation.hpp"

namespace lanewise {

namespace {

using Estimate = TrafficEstimate::Track;

// A running mean of the observations, each carried forward to the present. `noise` is their
// deviation, in m and m/s.
Estimate filtered(const Estimate& before, const Estimate& seen, float acceleration, float elapsed,
                  float noise) {
  constexpr int kMostMoving = 6, kMostStanding = 25;  // samples
  constexpr float kSurprise = 3.2f;  // deviations; people set off and stop from step to step
  const float expected = max(before.speed + acceleration * elapsed, 0.0f);
  const bool is_surprise = std::abs(seen.speed - expected) > kSurprise * noise;
  Estimate now = seen;
  now.speed_samples = is_surprise ? 1 : min(before.speed_samples + 1, kMostMoving);
  now.speed = std::lerp(expected, seen.speed, 1 / static_cast<float>(now.speed_samples));

  const bool stands = now.speed < noise && acceleration <= 0;
  const float way = stands ? 0 : elapsed * (before.speed + now.speed) / 2;
  const Vector carried = before.position + way / 2 * (before.direction + seen.direction);
  now.position_samples = min(before.position_samples + 1, stands ? kMostStanding : kMostMoving);
  now.position = carried + 1 / static_cast<float>(now.position_samples) * (seen.position - carried);
  return now;
}

}  // namespace

TrafficEstimate estimate_traffic(World& seen, int viewer, const TrafficEstimate& before) {
  constexpr float kLongestGap = 2.5f;  // s between two snapshots that still belong together
  RoadUsers& users = seen.users;
  const float noise = seen.sees_imperfectly(viewer) ? seen.imperfections.observation_noise : 0;
  TrafficEstimate now{seen.time, {}};
  if (noise == 0 && seen.scene) return now;  // such a snapshot lacks nothing
  const auto elapsed = static_cast<float>(seen.time - before.time);
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot == viewer || !users.present(slot)) continue;
    const float speed = users.control[slot] == Control::kParked ? 0 : users.speed[slot];
    Estimate track{users.id[slot], users.position(slot), users.direction(slot), speed, 1, 1};
    const auto known = std::ranges::lower_bound(before.tracks, track.id, {}, &Estimate::id);
    if (known != before.tracks.end() && known->id == track.id && elapsed > 0 &&
        elapsed < kLongestGap) {
      if (noise > 0) {
        track = filtered(*known, track, users.acceleration[slot], elapsed, noise);
      } else if (users.acceleration[slot] == 0) {
        users.acceleration[slot] = (speed - known->speed) / elapsed;
      }
    }
    now.tracks.push_back(track);
    users.x[slot] = track.position.x;
    users.y[slot] = track.position.y;
    // A speed is never seen below zero, so one who stands would seem to creep.
    users.speed[slot] = track.speed < noise && users.acceleration[slot] <= 0 ? 0 : track.speed;
  }
  if (noise > 0) localise(seen, 0);
  std::ranges::sort(now.tracks, {}, &Estimate::id);
  return now;
}

}  // namespace lanewise
