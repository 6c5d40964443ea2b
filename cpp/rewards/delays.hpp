// How a player falls behind on the way to its goal.
#pragma once

#include <algorithm>

#include "measuring/margin.hpp"

namespace lanewise {

// 0 while half the speed limit would do to arrive in time, and 1 once the full limit would not.
// An episode that fails ends on 1, and one that succeeds on 0. So the price of a timeout is paid
// before it, which keeps a learner stable that goes on from the value of the last observation.
float lateness_of(const World& world, int slot);

// What keeps a vehicle from driving on, in metres from its front.
struct WayAhead {
  float to_queue = kInfinity, to_parked = kInfinity, to_red = kInfinity;

  // The nearest of them, less the room that is needed to steer round a parked car.
  float nearest() const {
    constexpr float kPullingOut = 4, kAtLine = 0.5f;  // m
    return std::min({to_queue, to_parked - kPullingOut, to_red + kAtLine});
  }
};

WayAhead way_ahead(const Sample& sample, const MarginWatch& margin);

// The seconds by which a step falls behind one at the speed limit.
//
// A wait at red is free, but only at the line or in its queue, or a learner would stop wherever it
// first sees the light. A long wait at the head of a queue counts several times. Otherwise a
// learner that discounts would rather stand for ever than pay for a detour.
float time_lost(const Sample& sample, const WayAhead& way);

// How many lane changes the goal asks for, as far as they are due.
float changes_due(const World& world, int slot);

// Whether it is about to be held up by a parked car, and has yet to choose a way round.
bool heads_for_parked_car(const Sample& sample, const WayAhead& way);

}  // namespace lanewise
