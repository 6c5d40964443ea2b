#include "simulation/replay.hpp"

#include <queue>

#include "driving/idm.hpp"
#include "simulation/spawning.hpp"

namespace lanewise {

namespace {

constexpr double kOnSchedule = 1e-3;  // s
constexpr float kReaction = 0.3f;     // s
constexpr float kCatchingUp = 2.5f;   // m/s^2 with which a delayed vehicle regains its speed
constexpr float kRestingGap = 1.5f;   // m

bool is_on_script(const World& world, int slot) {
  const Control control = world.users.control[slot];
  return control == Control::kParked ||
         (control == Control::kReplay &&
          world.playbacks[slot].clock > recording_time(world, world.time) - kOnSchedule);
}

Box box_at(const Recorded& recorded, const Frame& frame) {
  return recorded.type.body.box({frame.motion.x, frame.motion.y},
                                direction_of(frame.motion.heading));
}

// The highest speed from which a vehicle at `now` on its path could stop for those in its way.
float speed_allowed(const World& world, int slot, const Recorded& recorded, const Frame& now,
                    bool is_delayed) {
  constexpr float kStride = 0.5f;  // m
  const RoadUsers& users = world.users;
  const Box own = box_at(recorded, now);
  const float speed = now.motion.speed;
  const float horizon = min(kRestingGap + 1 + speed * (kReaction + speed / (2 * kFirmBraking)),
                            recorded.frames.back().distance - now.distance);
  float allowed = kInfinity;
  for (int other = 0; other < users.slots; ++other) {
    if (other == slot || !users.present(other) || (!is_delayed && is_on_script(world, other)))
      continue;
    const Box box = users.box(other);
    if (dot(box.center - own.center, own.direction) < 0) continue;
    const float radii = own.half_length + own.half_width + box.half_length + box.half_width;
    for (float ahead = 0; ahead <= horizon; ahead += kStride) {
      const Box there = box_at(recorded, recorded.frame_at(&Frame::distance, now.distance + ahead));
      if (overlap(there, box)) {
        // Recorded boxes overlap now and then; to wait for one of those would be to wait for ever.
        if (ahead == 0 && users.control[other] >= Control::kReplay) break;
        const float along = max(dot(users.velocity(other), there.direction), 0.0f);
        allowed = min(allowed, safe_speed({ahead - kRestingGap, along}, kReaction));
        break;
      }
      ahead += max(norm(box.center - there.center) - radii, 0.0f);
    }
  }
  return allowed;
}

// The share of its recorded pace at which a reactive vehicle takes this sub-step.
float pace_of(const World& world, int slot, const Recorded& recorded, float duration) {
  const Frame now = recorded.frame_at(&Frame::time, world.playbacks[slot].clock);
  const float speed = world.users.speed[slot];
  const bool is_delayed = !is_on_script(world, slot);
  float allowed = speed_allowed(world, slot, recorded, now, is_delayed);
  if (is_delayed) allowed = min(allowed, speed + kCatchingUp * duration);
  allowed = max(allowed, speed - kMaxBraking * duration);
  return allowed < now.motion.speed ? allowed / now.motion.speed : 1;
}

// Whether a reactive vehicle would appear too close to someone who was not there in the recording.
bool is_crowded_out(const World& world, const Recorded& recorded, const Frame& frame) {
  const RoadUsers& users = world.users;
  for (int other = 0; other < users.slots; ++other) {
    if (users.present(other) && !is_on_script(world, other) &&
        overlap(box_at(recorded, frame), users.box(other))) {
      return true;
    }
  }
  return speed_allowed(world, kNone, recorded, frame, false) < frame.motion.speed;
}

void let_appear(World& world, double now, bool is_careful) {
  const std::vector<Recorded>& all = world.traffic().recording.vehicles;
  const std::optional<Placed>& ego = world.traffic().trips[world.trip].ego;
  for (int& next = world.next_recorded;
       next < std::ssize(all) && all[next].frames.front().time <= now + kTimeTolerance; ++next) {
    const Recorded& recorded = all[next];
    if (recorded.frames.back().time < now - kTimeTolerance || (ego && ego->id == recorded.id))
      continue;
    const Frame frame = recorded.frame_at(&Frame::time, now);
    const int slot = free_slot(world);
    if (slot == kNone || (is_careful && is_crowded_out(world, recorded, frame))) continue;
    spawn_placed(world, slot, {recorded.id, recorded.type, frame.motion, {Control::kReplay}, {}});
    if (recorded.route != kNone)
      world.users.mission[slot].goal = world.traffic().route(recorded.route);
    world.playbacks[slot] = {next, now};
  }
}

}  // namespace

int most_at_once(const Recording& recording, bool counts_all_kinds) {
  std::priority_queue<double, std::vector<double>, std::greater<>> endings;
  std::ptrdiff_t most = 0;
  for (const Recorded& recorded : recording.vehicles) {
    if (!counts_all_kinds && !is_motor_vehicle(recorded.type.kind)) continue;
    const double start = recorded.frames.front().time;
    while (!endings.empty() && endings.top() < start - 2 * kTimeTolerance) endings.pop();
    endings.push(recorded.frames.back().time);
    most = max(most, std::ssize(endings));
  }
  return static_cast<int>(most);
}

int slots_needed(const Recording& recording, bool is_reactive) {
  const int most = most_at_once(recording, true);
  // Those that are held up stay for longer.
  return min(is_reactive ? 2 * most + 8 : most, static_cast<int>(recording.vehicles.size()));
}

void start_replay(World& world) {
  world.next_recorded = 0;
  std::ranges::fill(world.playbacks, Playback{});
  let_appear(world, recording_time(world, 0), false);
}

bool replay(World& world, double end_time) {
  const Recording& recording = world.traffic().recording;
  RoadUsers& users = world.users;
  const bool is_reactive = world.scene->has_reactive_recording();
  const double duration = end_time - world.time;
  bool has_leap = false;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (users.control[slot] != Control::kReplay) continue;
    auto& [index, clock, earlier_clock] = world.playbacks[slot];
    const Recorded& recorded = recording.vehicles[index];
    const float pace =
        is_reactive ? pace_of(world, slot, recorded, static_cast<float>(duration)) : 1;
    earlier_clock = clock;
    clock += pace * duration;
    if (clock > recorded.frames.back().time + kTimeTolerance) {
      users.remove(slot);
      index = kNone;
      continue;
    }
    Motion<float> motion = recorded.frame_at(&Frame::time, clock).motion;
    motion.speed *= pace;
    users.move_to(slot, motion, duration);
    has_leap |= users.has_leapt(slot);
  }
  let_appear(world, recording_time(world, end_time), is_reactive);
  return has_leap;
}

}  // namespace lanewise
