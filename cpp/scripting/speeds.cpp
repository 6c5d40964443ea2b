#include "scripting/speeds.hpp"

#include "scripting/conditions.hpp"
#include "scripting/lines.hpp"
#include "scripting/transitions.hpp"

namespace lanewise::script {

namespace {

constexpr float kGravity = 9.81f;  // m/s^2; the most with which an actor pursues another

float distance_to(const World& world, int actor, const Position& position) {
  const Line line = line_of(world, actor);
  const float ahead = abreast_of(world, actor, line, resolve(world, position).point).ahead;
  return speed_of(world, actor) < 0 && !line.course ? -ahead : ahead;
}

// The speed after `step` seconds of the gentlest way to cover `distance` in `time` and end at
// `last`: one constant acceleration and then its opposite, with a stop between them if need be.
float speed_towards(float speed, float last, float distance, float time, float step) {
  const float gain = last - speed, excess = distance - (speed + last) * time / 2;
  const float size =
      (2 * std::abs(excess) + std::hypot(2 * excess, time * gain)) / square(time) + 1e-6f;
  const float acceleration = std::copysign(size, excess);
  const float turn = (time + gain / acceleration) / 2;
  if (speed + acceleration * turn >= 0) return speed + acceleration * (2 * min(step, turn) - step);
  const float stopping = (square(speed) + square(last)) / (2 * distance);
  return std::max({speed - stopping * step, last - stopping * (time - step), 0.0f});
}

}  // namespace

bool carry_out(World& world, int actor, const ChangeSpeed& action, ElementState& state,
               float duration) {
  float& speed = world.script.actors[actor].speed;
  if (duration == 0 || action.is_continuous) state.to = speed_of(world, action.target);
  if (duration == 0) {
    state.from = speed;
    state.whole = extent_of(action.transition, state.to - speed);
    // Every shape has the mean of its two ends as its own.
    if (action.transition.measure == Transition::Measure::kDistance && state.whole > 0)
      state.whole *= 2 / std::abs(state.from + state.to);
    const float most = state.to > speed ? action.acceleration : action.braking;
    const Transition hardest{action.transition.shape, Transition::Measure::kRate, most};
    state.whole = max(state.whole, extent_of(hardest, state.to - speed));
  }
  state.done += duration;
  const float share = share_made(action.transition.shape, state.done, state.whole);
  speed = std::lerp(state.from, state.to, share);
  return state.done >= state.whole - kTimeTolerance && !action.is_continuous;
}

bool carry_out(World& world, int index, const KeepGap& action, ElementState&, float duration) {
  if (!is_there(world, action.actor)) return true;
  Actor& actor = world.script.actors[index];
  const RoadUsers& users = world.users;
  const float others_speed = speed_of(world, action.actor);
  const float apart = -gap_along_road(world, index, action.actor, false);
  const float side =
      action.side != 0 ? static_cast<float>(action.side) : std::copysign(1.0f, apart);
  const auto [front, back] =
      side > 0 ? std::pair(index, action.actor) : std::pair(action.actor, index);
  const float bodies = action.is_between_bodies ? users.tail[front] + users.nose[back] : 0;
  const float wanted = bodies + action.distance + action.headway * std::abs(speed_of(world, back));
  const float error = side * wanted - apart;  // m that it is behind where it should be

  if (action.acceleration == kInfinity && action.braking == kInfinity) {
    advance(world, index, actor.line, error);
    if (action.is_continuous) actor.speed = others_speed;
    return !action.is_continuous;
  }
  // A critically damped spring, which closes in no faster than it can undo.
  constexpr float kGain = 1, kReached = 0.1f;  // 1/s, m
  const float acceleration = min(action.acceleration, kGravity);
  const float braking = min(action.braking, kGravity);
  const float closing = min(kGain * std::abs(error),
                            std::sqrt(std::abs(error) * (error > 0 ? braking : acceleration)));
  const float aim = clamp(others_speed + std::copysign(closing, error), 0.0f, action.top_speed);
  actor.speed += clamp((aim - actor.speed) * min(4 * kGain * duration, 1.0f), -braking * duration,
                       acceleration * duration);
  return !action.is_continuous && std::abs(error) < kReached;
}

bool carry_out(World& world, int index, const Synchronise& action, ElementState&, float duration) {
  constexpr float kLongest = 1e4f;  // s
  if (!is_there(world, action.actor)) return true;
  float& speed = world.script.actors[index].speed;
  const float own_way = distance_to(world, index, action.own);
  const float others_way = distance_to(world, action.actor, action.other);
  const float last = action.final_speed ? speed_of(world, *action.final_speed) : speed;
  const float others_speed = std::abs(speed_of(world, action.actor));

  const float steady = action.steady_distance + action.steady_time * last;  // m
  const float distance = own_way - steady;
  const float time = min(others_way / others_speed, kLongest) - steady / max(last, 1e-3f);
  const bool is_over = own_way - speed * duration <= action.own_tolerance ||
                       others_way - others_speed * duration <= action.other_tolerance;
  float next = last;
  if (!is_over && distance > 0 && time > duration) {
    next = action.final_speed ? speed_towards(speed, last, distance, time, duration)
                              : speed + 2 * (distance - speed * time) / square(time) * duration;
  }
  speed = is_over
              ? last
              : clamp(next, max(speed - kGravity * duration, 0.0f), speed + kGravity * duration);
  return is_over;
}

}  // namespace lanewise::script
