#include "scripting/conditions.hpp"

#include "scripting/lines.hpp"

namespace lanewise::script {

namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();  // meets no rule

// What a distance is measured from or to: a body, or a point as a box of no size.
struct End {
  Box box;
  Vector velocity;
};

End end_of(const World& world, int actor, bool is_body) {
  const RoadUsers& users = world.users;
  const Box point{users.position(actor), users.direction(actor), 0, 0};
  return {is_body ? users.box(actor) : point, speed_of(world, actor) * users.direction(actor)};
}

// How far an end is ahead of an actor's own and to its left, and how fast each of those grows.
struct Separation {
  Vector distance, rate;
};

Separation separation(const World& world, int actor, const End& own, const End& other, Axes axes) {
  Vector here = world.users.direction(actor), there = here;
  Vector apart = in_frame(here, other.box.center - own.box.center);
  if (axes == Axes::kRoad) {
    const Line line = line_of(world, actor);
    const Abreast from = abreast_of(world, actor, line, own.box.center);
    const Abreast to = abreast_of(world, actor, line, other.box.center);
    apart = {to.ahead - from.ahead,
             static_cast<float>(line.direction) * (to.line.offset - from.line.offset)};
    here = pose_on(world, from.line).tangent, there = pose_on(world, to.line).tangent;
  }
  const auto clear = [](float centres, float reach) {
    return std::copysign(max(std::abs(centres) - reach, 0.0f), centres);
  };
  return {{clear(apart.x, own.box.reach(here) + other.box.reach(there)),
           clear(apart.y, own.box.reach(left_of(here)) + other.box.reach(left_of(there)))},
          in_frame(there, other.velocity) - in_frame(here, own.velocity)};
}

// A distance, a headway or a time to collision.
double spacing(const World& world, const Condition& condition, int actor) {
  const auto target = [&]() -> End {
    if (condition.other != kNone)
      return end_of(world, condition.other, condition.is_between_bodies);
    const auto [point, tangent] = resolve(world, condition.position);
    return {{point, tangent, 0, 0}, {}};
  };
  const End own = end_of(world, actor, condition.is_between_bodies), other = target();
  const auto [apart, rate] = separation(world, actor, own, other, condition.axes);
  float distance = norm(apart), closing = -dot(unit(apart), rate);
  if (condition.direction == Direction::kAlong) {
    distance = std::abs(apart.x), closing = apart.x < 0 ? rate.x : -rate.x;
  } else if (condition.direction == Direction::kAcross) {
    distance = std::abs(apart.y), closing = apart.y < 0 ? rate.y : -rate.y;
  } else if (condition.is_between_bodies && condition.axes != Axes::kRoad) {
    distance = distance_between(own.box, other.box);
  }
  if (condition.quantity == Quantity::kDistance) return distance;
  if (condition.quantity == Quantity::kLead) return apart.x;
  if (condition.quantity == Quantity::kTimeToCollision)
    return closing > 0 ? distance / closing : kUndefined;
  const float speed = speed_of(world, actor);
  return speed > 0 && !std::signbit(apart.x) ? distance / speed : kUndefined;
}

double of_actor(const World& world, const Condition& condition, int index) {
  if (!is_there(world, index) || (condition.other != kNone && !is_there(world, condition.other)))
    return kUndefined;
  const Actor& actor = world.script.actors[index];
  const auto spell = [](double seconds) { return seconds > 0 ? seconds : kUndefined; };
  switch (condition.quantity) {
    case Quantity::kSpeed:
      return speed_of(world, index) - speed_of(world, Speed{0, condition.other});
    case Quantity::kAcceleration:
      return world.users.acceleration[index];
    case Quantity::kHeadingError:
      return std::abs(wrap_angle(world.users.heading[index] -
                                 angle_of(resolve(world, condition.position).tangent)));
    case Quantity::kTravelled:
      return actor.travelled;
    case Quantity::kStanding:
      return spell(actor.standing);
    case Quantity::kAtEndOfRoad:
      return spell(actor.at_end_of_road);
    case Quantity::kOffRoad:
      return spell(actor.off_road);
    default:
      return spacing(world, condition, index);
  }
}

double measure(const World& world, const Condition& condition, ConditionState& state, int subject) {
  const ScriptState& script = world.script;
  switch (condition.quantity) {
    case Quantity::kTime:
      return world.time;
    case Quantity::kVariable:
      return script.variables[subject];
    case Quantity::kPhase:
      return script.elements[subject].phase == static_cast<Phase>(condition.detail);
    case Quantity::kChange: {
      // It may have come after this condition's turn in the last round.
      const std::int64_t round = script.elements[subject].changed_in[condition.detail];
      return std::exchange(state.seen_change, round) != round && round >= script.round - 1;
    }
    default:
      return of_actor(world, condition, subject);
  }
}

bool meets(double measured, Rule rule, double value) {
  // Speeds and distances have been through float32.
  const double play = kTimeTolerance + 1e-6 * std::abs(value);
  const bool is_less = measured<value - play, is_greater = measured> value + play;
  const bool is_equal = std::abs(measured - value) <= play;
  return (is_less && (rule <= Rule::kAtMost || rule == Rule::kUnequal)) ||
         (is_greater && rule >= Rule::kUnequal) ||
         (is_equal && (rule == Rule::kAtMost || rule == Rule::kEqual || rule == Rule::kAtLeast));
}

bool holds(World& world, int index) {
  const Condition& condition = script_of(world).conditions[index];
  ConditionState& state = world.script.conditions[index];
  const bool goes_on = std::exchange(state.round, world.script.round) >= world.script.round - 1;
  if (!goes_on) state.newest = state.result = false, state.flips.clear();

  const auto met = std::ranges::count_if(condition.subjects, [&](int subject) {
    return meets(measure(world, condition, state, subject), condition.rule, condition.value);
  });
  const bool now = met >= (condition.needs_all ? std::ssize(condition.subjects) : 1);
  const bool has_changed = std::exchange(state.held, now) != now && goes_on;
  const bool has_edge = has_changed && condition.edge != (now ? Edge::kFalling : Edge::kRising);
  const bool newest = condition.edge == Edge::kAny ? now : has_edge;

  if (std::exchange(state.newest, newest) != newest)
    state.flips.push_back(world.time + condition.delay);
  // One flip in a round, so that none is lost if the sub-steps differ in length.
  if (!state.flips.empty() && state.flips.front() < world.time + kTimeTolerance) {
    state.flips.erase(state.flips.begin());
    state.result = !state.result;
  }
  return state.result;
}

}  // namespace

bool fires(World& world, const Trigger& trigger) {
  bool any = false;
  for (const std::vector<int>& group : trigger) {
    bool all = true;
    for (int condition : group) all &= holds(world, condition);
    any |= all;
  }
  return any;
}

float gap_along_road(const World& world, int actor, int other, bool is_between_bodies) {
  return separation(world, actor, end_of(world, actor, is_between_bodies),
                    end_of(world, other, is_between_bodies), Axes::kRoad)
      .distance.x;
}

}  // namespace lanewise::script
