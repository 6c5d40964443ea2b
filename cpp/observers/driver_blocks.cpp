// What the observer `scene` tells of the vehicle itself: how it moves, and how it has to arrive.
#include <algorithm>

#include "observers/observer.hpp"

namespace lanewise {

namespace {

void write_motion(const View& view, FeatureWriter& out) {
  constexpr float kStanding = 1;  // m/s
  const auto& [world, slot, command] = view;
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  out.ranged(speed, kSpeedScale);
  // That of a stop would depend on the period over which it was measured.
  out.ranged(speed > 0 ? users.acceleration[slot] : 0, kAccelerationScale);
  out.ranged(users.offset[slot], kOffsetScale);
  out.ranged(users.sin_error[slot], kAngleScale);
  out.ranged(speed * users.sin_error[slot], kLateralSpeedScale);
  out.ranged(speed < kStanding ? users.wait[slot].until(world.time) : 0, kLongTimeScale);

  out.ranged(command.given_acceleration(), kAccelerationScale);
  out.ranged(command.steering, kAngleScale);
  out.scaled(static_cast<float>(command.lane_shift), 2);
  out.ranged(command.offset, kOffsetScale);

  out.ranged(users.nose[slot] + users.tail[slot], kSizeScale);
  out.ranged(2 * users.half_width[slot], kSizeScale);
}

const Registered<BlockFactory> kMotionBlock("motion", [](const Options&) -> Block {
  return Block{write_motion}
      .name("motion", {"speed", "acceleration", "offset", "heading", "lateral_speed", "waited"})
      .name("command", {"acceleration", "steering", "lane", "offset"})
      .name("body", {"length", "width"});
});

// The first way of arriving that is still open.
const Goal::Arrival& arrival_for(const Goal* goal, double time) {
  static const Goal::Arrival kAny;
  if (!goal || goal->arrivals().empty()) return kAny;
  const auto open = std::ranges::find_if(
      goal->arrivals(), [&](const Goal::Arrival& each) { return each.time.high >= time; });
  return open == goal->arrivals().end() ? goal->arrivals().back() : *open;
}

// The angle by which a heading has to turn left to lie in a range.
float turn_into(Range range, float heading) {
  const float middle = (range.low + range.high) / 2, play = range.high - middle;
  const float turn = wrap_angle(middle - heading);
  return turn - clamp(turn, -play, play);
}

void write_arrival(const View& view, FeatureWriter& out) {
  const World& world = view.world;
  const RoadUsers& users = world.users;
  Mission mission = users.mission[view.slot];
  const Goal::Arrival& arrival = arrival_for(mission.goal, world.time);
  Range window = arrival.time;
  // For how long it has to last has no bearing on how to drive.
  if (mission.goal && !mission.goal->names_place()) mission = {}, window = {0, kInfinity};
  const float distance = mission.goal ? mission.goal->distance(users.place(view.slot)) : kInfinity;
  const auto time_left =
      static_cast<float>(max(min<double>(mission.deadline, window.high) - world.time, 0.0));
  const float needed_speed = distance < kInfinity ? distance / max(time_left, 0.01f) : 0;
  out.ranged(distance, kLongDistanceScale);
  out.ranged(time_left, kLongTimeScale);
  // Ample time looks like no deadline, which is all that another simulator can tell.
  out.scaled(max(2 * needed_speed / users.speed_limit[view.slot] - 1, 0.0f), 1);
  out.ranged(static_cast<float>(max(window.low - world.time, 0.0)), kLongTimeScale);
  out.ranged(arrival.speed.low, kSpeedScale);
  out.ranged(arrival.speed.high, kSpeedScale);
  out.ranged(arrival.heading ? turn_into(*arrival.heading, users.heading[view.slot]) : 0,
             kAngleScale);
}

const Registered<BlockFactory> kArrivalBlock("arrival", [](const Options&) -> Block {
  return Block{write_arrival}.name("arrival", {"distance", "time_left", "hurry", "opens_in",
                                               "lowest_speed", "highest_speed", "turn"});
});

}  // namespace

}  // namespace lanewise
