#include "simulation/passage.hpp"

#include <algorithm>

namespace lanewise {

namespace {

constexpr float kFinest = 1 / 4096.0f;  // of a sub-step; 3 mm at the most that a car can drive

// The first moment at which something holds, by bisection. `may_hold(from, to)` errs only towards
// yes, and not at all for a single moment.
template <class Test>
std::optional<float> first_moment(float from, float to, const Test& may_hold) {
  if (to - from <= kFinest) return may_hold(to, to) ? std::optional(to) : std::nullopt;
  if (!may_hold(from, to)) return {};
  const float middle = (from + to) / 2;
  const std::optional<float> early = first_moment(from, middle, may_hold);
  return early ? early : first_moment(middle, to, may_hold);
}

// Calls visit(row) for each row whose time lies between two others.
template <class Row, class Visit>
void for_each_between(std::span<const Row> rows, double after, double before, Visit visit) {
  for (auto row = std::ranges::upper_bound(rows, after, {}, &Row::time);
       row != rows.end() && row->time < before; ++row) {
    visit(*row);
  }
}

}  // namespace

std::span<const State> Passage::plan_of(int slot) const {
  if (world_.users.control[slot] != Control::kTrajectory) return {};
  const auto plan = std::ranges::find(plans_, slot, &Plan::slot);
  return plan == plans_.end() ? std::span<const State>() : plan->trajectory;
}

const Recorded* Passage::recording_of(int slot) const {
  if (world_.users.control[slot] != Control::kReplay) return nullptr;
  return &world_.traffic().recording.vehicles[world_.playbacks[slot].vehicle];
}

double Passage::clock(int slot, float moment) const {
  const Playback& playback = world_.playbacks[slot];
  return std::lerp(playback.earlier_clock.value_or(playback.clock), playback.clock, moment);
}

Motion<float> Passage::motion(int slot, float moment) const {
  if (const auto plan = plan_of(slot); !plan.empty()) {
    return to_motion(*world_.map, interpolate(plan, time(moment)));
  }
  if (const Recorded* recorded = recording_of(slot)) {
    return recorded->frame_at(&Frame::time, clock(slot, moment)).motion;
  }
  const RoadUsers& users = world_.users;
  if (users.control[slot] == Control::kScripted) {
    const Frame from{0, world_.script.actors[slot].earlier, 0}, to{0, users.motion(slot), 0};
    return Course::between(from, to, moment).motion;
  }
  // Back along the arc, under the sub-step's mean acceleration.
  const float driven = users.driven[slot], gained = users.acceleration[slot] * duration_;
  const float rest = (1 - moment) * (driven + 0.5f * gained * duration_ * moment);
  Motion<float> then =
      along_arc(users.motion(slot), users.curvature[slot], -clamp(rest, 0.0f, driven));
  then.speed -= (1 - moment) * gained;
  return then;
}

Box Passage::hull(int slot, float from, float to) const {
  if (from == to) return box(slot, to);
  const RoadUsers& users = world_.users;
  Motion<float> last = motion(slot, from);
  const Box first = box_of(slot, last);
  const Vector along = first.direction, across = left_of(along);
  const float radius = max(users.nose[slot], users.tail[slot]) + users.half_width[slot];
  const bool is_on_arc = !users.has_given_motion(slot);

  // In the first box's frame.
  Bounds covered = around({}, {first.half_length, first.half_width});
  float bulge = 0;  // m by which a corner strays from the straight line between two poses
  const auto include = [&](Motion<float> next) {
    const Box body = box_of(slot, next);
    const auto [low, high] = around(in_frame(along, body.center - first.center),
                                    {body.reach(along), body.reach(across)});
    covered = {{min(covered.low.x, low.x), min(covered.low.y, low.y)},
               {max(covered.high.x, high.x), max(covered.high.y, high.y)}};
    const float change = next.heading - last.heading;
    const float turn = std::abs(is_on_arc ? change : wrap_angle(change));
    const float length = is_on_arc && turn > 0 ? turn / std::abs(users.curvature[slot]) : 0;
    bulge = max(bulge, (length + radius * turn) * turn / 8);
    last = next;
  };
  for_each_between(plan_of(slot), time(from), time(to),
                   [&](const State& row) { include(to_motion(*world_.map, row)); });
  if (const Recorded* recorded = recording_of(slot)) {
    for_each_between(std::span(recorded->frames), clock(slot, from), clock(slot, to),
                     [&](const Frame& frame) { include(frame.motion); });
  }
  include(motion(slot, to));

  const Vector middle = 0.5f * (covered.low + covered.high), half = covered.high - middle;
  return {first.center + middle.x * along + middle.y * across, along, half.x + bulge,
          half.y + bulge};
}

std::optional<float> Passage::first_contact(int slot, int other) const {
  return first_moment(0, 1, [&](float from, float to) {
    return overlap(hull(slot, from, to), hull(other, from, to));
  });
}

std::optional<float> Passage::first_on_edge(int slot, float until) const {
  return first_moment(0, until, [&](float from, float to) {
    return world_.map->edges().touch(hull(slot, from, to));
  });
}

}  // namespace lanewise
