#include "scripting/steering.hpp"

#include "scripting/lines.hpp"
#include "scripting/transitions.hpp"

namespace lanewise::script {

namespace {

// An actor's line as an offset from a lane, even if it is on a course or faces across the road.
Line lane_line_of(const World& world, int actor) {
  const Line line = line_of(world, actor);
  if (line.lane != kNone) return line;
  const Pose pose = pose_on(world, line);
  return moved_to(world, line, world.map->locate(pose.point, pose.tangent).place);
}

// The centre line of the lane that an action aims for, abreast of the actor.
Line target_of(const World& world, int actor, const MoveSideways& action) {
  constexpr int kFarthest = 16;  // lanes
  const Line own = lane_line_of(world, actor);
  for (int k = 0; !action.lanes.empty() && k <= 2 * kFarthest; ++k) {
    const Line beside = shifted(world, own, k % 2 ? (k + 1) / 2 : -k / 2);
    if (std::ranges::count(action.lanes, beside.lane)) return beside;
  }
  const int reference = action.lane_of == kNone ? actor : action.lane_of;
  const Vector point = pose_on(world, own).point;
  const Abreast from = abreast_of(world, reference, lane_line_of(world, reference), point);
  return shifted(world, from.line, action.shift);
}

}  // namespace

Pose pose_of(const World& world, int index) {
  const Actor& actor = world.script.actors[index];
  return placed(pose_on(world, actor.line), {0, 0, actor.askew, 0});
}

void put_at(World& world, int index, const Pose& pose) {
  Actor& actor = world.script.actors[index];
  actor.line = line_through(world, pose.point, angle_of(pose.tangent));
  actor.askew = angle_of(in_frame(pose_on(world, actor.line).tangent, pose.tangent));
  actor.at_end_of_road = 0;
}

void drive_on(World& world, int index, float duration, float distance) {
  Actor& actor = world.script.actors[index];
  const double past = advance(world, index, actor.line, distance);
  if (distance != 0) actor.askew = 0;
  const bool is_at_end = past > 0 || (distance == 0 && actor.at_end_of_road > 0);
  actor.at_end_of_road = is_at_end ? actor.at_end_of_road + duration : 0;
  if (is_at_end && script_of(world).stops_at_end_of_road) {
    actor.line.s = clamp<double>(actor.line.s, 0, world.map->lane(actor.line.lane).length);
    actor.speed = 0;
  }
}

bool carry_out(World& world, int index, const MoveSideways& action, ElementState& state,
               float duration, float distance) {
  Actor& actor = world.script.actors[index];
  Line& line = actor.line;
  const auto aim = [&](float centre) {
    const float own = centre + road_sign(world, line.lane) * action.offset;
    if (action.offset_of == kNone) return own;
    const Line other = lane_line_of(world, action.offset_of);
    return own + road_sign(world, line.lane) * road_sign(world, other.lane) * other.offset;
  };
  if (duration == 0) {
    const Line target = target_of(world, index, action);
    line = moved_to(world, line, {target.lane, static_cast<float>(target.s)});
    state.from = line.offset, state.to = aim(target.offset);
    state.whole = extent_of(action.transition, state.to - state.from);
  } else if (action.is_continuous) {
    state.to = aim(0);
  }
  const bool is_by_distance = action.transition.measure == Transition::Measure::kDistance;
  state.done += is_by_distance ? std::abs(distance) : duration;
  const float share = share_made(action.transition.shape, state.done, state.whole);
  const float before = std::exchange(line.offset, std::lerp(state.from, state.to, share));

  // Its speed is that along its own path. One that is too slow for the change slides sideways.
  const float aside = static_cast<float>(line.direction) * (line.offset - before);
  const float sine = distance == 0 ? 0 : clamp(aside / distance, -0.7f, 0.7f);
  drive_on(world, index, duration, distance * std::sqrt(1 - square(sine)));
  if (distance != 0) actor.askew = std::asin(sine);
  return state.done >= state.whole - kTimeTolerance && !action.is_continuous;
}

bool carry_out(World& world, int index, const FollowCourse& action, ElementState& state,
               float duration, float distance) {
  Actor& actor = world.script.actors[index];
  const Course& course = *action.course;
  if (duration == 0) {
    actor.line = {.course = &course, .origin = resolve(world, action.origin), .s = action.start};
    state.done = action.timing == FollowCourse::Timing::kAbsolute ? world.time : 0;
    if (action.start > 0) state.done += course.frame_at(&Frame::distance, action.start).time;
  }
  state.done += duration;
  Line& line = actor.line;
  double beyond = 0;  // m
  bool is_over = false;
  if (action.timing == FollowCourse::Timing::kNone) {
    line.s += std::abs(distance);
    beyond = line.s - course.frames.back().distance;
    is_over = beyond >= 0;
    actor.askew = actor.speed < 0 ? std::numbers::pi_v<float> : 0;
  } else {
    const Frame now = course.frame_at(&Frame::time, state.done);
    // It waits at the start until its time has come.
    actor.speed = state.done < now.time - kTimeTolerance ? 0 : now.motion.speed;
    actor.askew = 0;
    line.s = now.distance;
    is_over = state.done >= course.frames.back().time - kTimeTolerance;
  }
  if (is_over) {
    put_at(world, index, pose_of(world, index));
    advance(world, index, line, std::copysign(beyond, actor.speed));
  }
  return is_over;
}

}  // namespace lanewise::script
