#include "measuring/signals.hpp"

#include <algorithm>

#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

constexpr float kStoppingZone = 5;  // m before a stop sign's line in which a stop counts
constexpr float kOvershoot = 1;     // m by which a vehicle may come to rest beyond a line
constexpr float kSettled = 15;      // m past a line from which its branch is known
constexpr float kSameLine = 5;      // m within which the lines of several lanes count as one

}  // namespace

SignalWatch::SignalWatch(const World& start, int ego)
    : stopping_distance_(square(start.users.speed[ego]) / (2 * start.users.braking_limit[ego])) {
  const float speed = start.users.speed[ego];
  measure({start, ego, 0, {speed, 0}, speed, {}});
}

void SignalWatch::measure(const Sample& sample) {
  constexpr float kLongestSample = 1;  // s
  const World& world = sample.world;
  if (world.map->stop_lines().empty()) return;
  const Place place = world.users.place(sample.ego);
  odometer_ += sample.elapsed * sample.lane_velocity().x;
  int lanes_left = kMostLanesSearched;
  look_ahead(world, sample.ego, {place.lane, place.s + world.users.nose[sample.ego]}, {},
             kStoppingZone + kLongestSample * sample.speed, lanes_left);

  for (Crossing& crossing : near_) {
    Turn& turn = crossing.turn;
    if (std::ranges::count(world.map->lane(place.lane).predecessors, turn.fork) > 0) {
      turn.is_taken = place.lane == turn.branch;
    }
    if (!crossing.is_judged) judge(sample, crossing);
  }
  std::erase_if(near_, [&](const Crossing& crossing) {
    if (odometer_ < crossing.at + kSettled) return false;
    if (crossing.offence) offences_.push_back(crossing);
    return true;
  });
}

// The front is over a line before the rear axle has taken a branch, so all of them are searched.
void SignalWatch::look_ahead(const World& world, int ego, Place front, Turn turn, float range,
                             int& lanes_left) {
  const Lane& lane = world.map->lane(front.lane);
  const auto towards = [&](int branch) {
    const bool is_routed = branch == world.successor(ego, front.lane);
    return lane.forks && turn.is_taken ? Turn{front.lane, branch, is_routed} : turn;
  };
  for (int index : lane.stop_lines) {
    const StopLine& line = world.map->stop_lines()[index];
    if (line.kind == StopKind::kYield || line.s - front.s > range) continue;
    note_line(index, line.toward == kNone ? turn : towards(line.toward), line.s - front.s);
  }
  if (lane.length - front.s > range) return;
  for (int next : lane.successors) {
    if (--lanes_left < 0) return;
    look_ahead(world, ego, {next, front.s - lane.length}, towards(next), range, lanes_left);
  }
}

void SignalWatch::note_line(int line, Turn turn, float distance) {
  const double at = odometer_ + distance;
  if (const auto known = std::ranges::find(near_, line, &Crossing::line); known != near_.end()) {
    known->at = at;
  } else if (distance >= 0 && at >= stopping_distance_) {
    near_.push_back({line, turn, at});
  }
}

void SignalWatch::judge(const Sample& sample, Crossing& crossing) const {
  constexpr float kClearingTime = 2;  // s that one who has crossed in time has for the overshoot
  const World& world = sample.world;
  const StopLine& line = world.map->stop_lines()[crossing.line];
  const double beyond = odometer_ - crossing.at;
  if (beyond > -kStoppingZone) crossing.has_stopped |= sample.speed < kFullStop;

  // The light may have turned red after the front crossed within the next sample.
  const Aspect aspect = aspect_of(world, line.light);
  const bool is_red = aspect.state == LightState::kRed;
  if (!is_red && beyond + sample.speed * min(aspect.until_red, sample.elapsed) >= 0) {
    crossing.last_open = world.time;
  }
  if (beyond < kOvershoot) return;

  crossing.is_judged = true;
  if (line.kind == StopKind::kStop && !crossing.has_stopped) {
    crossing.offence = {world.time, "missed_stop", kNone, sample.speed};
  } else if (is_red && world.time > crossing.last_open + kClearingTime) {
    crossing.offence = {world.time, "red_light", kNone, sample.speed};
  }
}

// Also adds the offences to `noted`, unless that is null.
int SignalWatch::count(std::string_view kind, Readings* noted) const {
  int found = 0;
  double last = -kInfinity;
  for (const auto* crossings : {&offences_, &near_}) {
    for (const Crossing& each : *crossings) {
      if (!each.offence || !each.turn.is_taken || each.offence->kind != kind) continue;
      if (std::abs(each.at - last) < kSameLine) continue;
      last = each.at;
      ++found;
      if (noted) noted->add(each.offence);
    }
  }
  return found;
}

void SignalWatch::report(Readings& readings) const {
  readings.add("red_lights", count("red_light", &readings));
  readings.add("missed_stops", count("missed_stop", &readings));
}

}  // namespace lanewise
