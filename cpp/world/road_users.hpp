// The table of a world's road users: one column for each quantity, and one slot for each user.
#pragma once

#include <cstdint>

#include "map/map.hpp"
#include "math/vectors.hpp"
#include "world/driver.hpp"
#include "world/road_user.hpp"

namespace lanewise {

// Why a vehicle counts as being in a lane. Flags, which may be combined.
enum Claim : std::int32_t {
  kBody = 1,    // some of it is there
  kDrift = 2,   // it is heading there
  kSignal = 4,  // its driver has decided to go there, which only other rule-based drivers know
  kAside = 8,   // it stands off the lane or at its side, and nobody heeds it
  kVisible = kBody | kDrift,
  kAnyClaim = kBody | kDrift | kSignal,
};

// Only a vehicle with a tail shorter than this counts as well inside its lane. So if its leader is
// further off than this, it cannot touch any such vehicle beyond its leader either.
inline constexpr float kLongestPlainTail = 1.5f;  // m

struct RoadUsers {
  explicit RoadUsers(int capacity) : slots(padded(capacity)) {}
  RoadUsers(const RoadUsers& other) : RoadUsers(other.slots) { *this = other; }
  RoadUsers& operator=(const RoadUsers& twin) {  // of as many slots
    store.copy_values(twin.store);
    used = twin.used;
    return *this;
  }

  // A whole number of vectors. Vector loops run over empty slots too, whose values are inert.
  const int slots;
  // Whole vectors too. The slots beyond have been empty since `clear`, so loops may stop here.
  int used = 0;

  static constexpr std::size_t kBytesPerSlot = 376;  // room for all the columns below
  ColumnStore store{slots * kBytesPerSlot};

  template <class T>
  Column<T> column(T initial = {}) {
    return store.add(slots, initial);
  }
  Column<float> floats(float initial = 0) { return column(initial); }

  // Who decides, how that moves the road user, and whether its mission's outcome is yet to come.
  Column<Controller> controller = column(Controller::kBehavior);
  Column<Control> control = column(Control::kAbsent);
  Column<std::int32_t> is_judged = column(0);

  // Limits, in m/s^2, 1/m and m/s.
  Column<float> acceleration_limit = floats(), braking_limit = floats();
  Column<float> curvature_limit = floats(), top_speed = floats();

  // Body, in metres. `nose` and `tail` are measured from the rear axle.
  Column<float> nose = floats(), tail = floats(), half_width = floats(), wheelbase = floats(1);

  // Motion, at the rear axle. Between sub-steps, `acceleration` is the mean over the last one.
  Column<float> x = floats(), y = floats(), heading = floats(), speed = floats();
  Column<float> cos_heading = floats(1), sin_heading = floats(), acceleration = floats();
  Column<float> driven = floats();  // m in the last sub-step; see also `move_to`

  // The lanes that the vehicles occupy: first, by slot, those that hold the rear axles, and then
  // the neighbouring ones, which count only where `side_claim` is not 0.
  Column<std::int32_t> lane = store.add(2 * slots, 0);
  Column<float> s = store.add(2 * slots, 0.0f);
  Column<Track> track = store.add(2 * slots, kOffTrack);
  Column<std::int32_t> side_claim = column(0), side = column(0);
  Column<Track> side_track = track.from(slots);

  // Relative to the own lane. `is_well_inside` holds only on a plain stretch of it.
  Column<float> offset = floats(), cos_error = floats(1), sin_error = floats();
  Column<float> lane_speed = floats();  // the part of the speed that goes along the lane
  Column<std::int32_t> is_well_inside = column(0);

  // Copies from the own Lane and its nearest Station, which vector loops could not reach cheaply.
  Column<std::int32_t> first_station = column(0);
  Column<Track> track_start = column<Track>();
  Column<float> stations_per_metre = floats(), lane_length = floats();
  Column<float> speed_limit = floats(1), lane_curvature = floats(), curve_speed = floats(1);
  Column<float> lane_half_width = floats();
  Column<std::int32_t> station_flags = column(0);

  // The standing command.
  Column<float> commanded_acceleration = floats(), commanded_steering = floats();
  Column<float> curvature = floats();  // of the path; from the steering angle or the lane tracker
  Column<std::int32_t> lane_shift = column(0), is_careful = column(0);
  Column<float> commanded_offset = floats();

  // The rule-based driver.
  Column<float> desired_speed = floats(1), time_headway = floats(), minimum_gap = floats();
  Column<float> max_acceleration = floats(1), comfortable_braking = floats(1);
  Column<float> limit_share = floats(1);
  Column<LanePolicy> lane_policy = column<LanePolicy>();
  Column<float> politeness = floats(), threshold = floats(), safe_braking = floats();
  Column<std::int32_t> yields = column(0);

  // What the driver sees, gathered anew in each sub-step.
  Column<float> acceleration_cap = floats(), target_offset = floats();
  Column<float> guided_curvature = floats(kInfinity);  // finite where it overrides the lane tracker
  Column<float> gap = floats(kInfinity), leader_speed = floats(), leader_braking = floats();

  // Vector loops deal with background traffic that cruises in its lane. They flag the road users
  // for which scalar code has to handle the general case.
  Column<std::int32_t> needs_perception = column(0), needs_localising = column(0),
                       may_collide = column(0);
  Column<std::int32_t> scratch = column(0);  // flags that matter within one function

  // The cold columns.
  Column<Mission> mission = store.add_cold(slots, Mission{});
  Column<std::int64_t> id = store.add_cold<std::int64_t>(slots, 0);
  Column<Wait> wait = store.add_cold(slots, Wait{});
  Column<Detour> detour = store.add_cold(slots, Detour{});
  Column<std::int32_t> stopped_at = store.add_cold(slots, kNone);  // a stop line; see `note_stop`
  Column<Kind> kind = store.add_cold(slots, Kind::kCar);
  Column<std::int32_t> agent = store.add_cold(slots, kNone);  // in the scene's list
  Column<std::int32_t> slot_hint = store.add_cold(slots, 0);  // by id modulo `slots`

  // By how much rounding has made the motion's columns too large, where `rounding_matters`.
  Column<float> x_error = store.add_cold(slots, 0.0f), y_error = store.add_cold(slots, 0.0f);
  Column<float> heading_error = store.add_cold(slots, 0.0f);
  Column<float> speed_error = store.add_cold(slots, 0.0f);

  // The slot of the road user with an id, or kNone. Ids mostly count up, so the hint is right.
  int find(std::int64_t wanted) const {
    const auto holds = [&](int slot) { return id[slot] == wanted && present(slot); };
    if (const int hint = slot_hint[hint_index(wanted)]; holds(hint)) return hint;
    for (int slot = 0; slot < slots; ++slot) {
      if (holds(slot)) return slot;
    }
    return kNone;
  }

  // Whether one of the scene's rule-based drivers is at the wheel. A car that was given to a
  // traffic agent has one until that agent's next decision.
  bool is_background(int slot) const {
    return (controller[slot] == Controller::kBackground) |
           ((controller[slot] == Controller::kAgent) & (control[slot] == Control::kDriver));
  }

  Place place(int slot) const { return {lane[slot], s[slot]}; }
  Place side_place(int slot) const { return place(slots + slot); }
  // The index of the own lane's station that is nearest to `at`.
  int station(int slot, float at) const {
    return first_station[slot] + station_number(at, lane_length[slot], stations_per_metre[slot]);
  }
  float free_speed(int slot) const {
    const float desired = desired_speed[slot], limit = limit_share[slot] * speed_limit[slot];
    return min(desired < kInfinity ? desired : limit, curve_speed[slot]);
  }

  // Lorries and buses, which steer by a guide point of their own, and do not fit everywhere.
  bool is_heavy(int slot) const { return nose[slot] > 1.5f * kDefaultCar.nose(); }

  // Conflicts are measured for the default car; these say by how much a body exceeds it.
  float longer_nose(int slot) const { return max(nose[slot] - kDefaultCar.nose(), 0.0f); }
  float longer_tail(int slot) const { return max(tail[slot] - kDefaultCar.rear_overhang, 0.0f); }

  // Only a player gets this far: the others are removed.
  bool has_left_map(int slot) const { return s[slot] > lane_length[slot] + 10; }
  bool near_ending(int slot) const { return station_flags[slot] & kNearEnding; }
  bool present(int slot) const { return control[slot] != Control::kAbsent; }
  Vector position(int slot) const { return {x[slot], y[slot]}; }
  Vector direction(int slot) const { return {cos_heading[slot], sin_heading[slot]}; }
  Vector velocity(int slot) const { return speed[slot] * direction(slot); }
  Motion<float> motion(int slot) const { return {x[slot], y[slot], heading[slot], speed[slot]}; }

  Motion<float> errors(int slot) const {
    return {x_error[slot], y_error[slot], heading_error[slot], speed_error[slot]};
  }

  // Whether it has just moved by more than half its size. Unless one of two does, they cannot
  // pass through each other between the ends of two sub-steps.
  bool has_leapt(int slot) const { return 2 * driven[slot] > nose[slot] + tail[slot]; }

  Body body(int slot) const {
    return {nose[slot] + tail[slot], 2 * half_width[slot], tail[slot], wheelbase[slot]};
  }

  Box box(int slot) const {
    return {position(slot) + 0.5f * (nose[slot] - tail[slot]) * direction(slot), direction(slot),
            0.5f * (nose[slot] + tail[slot]), half_width[slot]};
  }

  Following following(int slot) const {
    return {desired_speed[slot],    time_headway[slot],        minimum_gap[slot],
            max_acceleration[slot], comfortable_braking[slot], limit_share[slot]};
  }

  LaneChanging lane_changing(int slot) const {
    return {lane_policy[slot], politeness[slot], threshold[slot], safe_braking[slot],
            yields[slot] != 0};
  }

  Driver driver(int slot) const {
    return {following(slot), lane_changing(slot), is_careful[slot] != 0};
  }

  bool drives_carefully(int slot) const {
    return (is_careful[slot] != 0) & (control[slot] == Control::kDriver);
  }

  Command command(int slot) const {
    return {control[slot],    commanded_acceleration[slot], commanded_steering[slot],
            lane_shift[slot], commanded_offset[slot],       is_careful[slot] != 0};
  }

  bool tracks_lane(int slot) const {
    return (control[slot] >= Control::kDriver) & (control[slot] <= Control::kSmooth);
  }

  // Whether it follows a plan, a recording or a script, rather than the arc that its controls make.
  bool has_given_motion(int slot) const {
    return (control[slot] == Control::kTrajectory) | (control[slot] == Control::kReplay) |
           (control[slot] == Control::kScripted);
  }

  // Recorded boxes overlap now and then, so two who cannot react do not collide with each other.
  bool passes_through_its_like(int slot) const {
    return (control[slot] >= Control::kReplay) & (is_judged[slot] == 0);
  }

  void set_heading(int slot, float to) {
    const auto [cos, sin] = cos_sin(to);
    heading[slot] = wrap_angle(to);
    cos_heading[slot] = cos;
    sin_heading[slot] = sin;
  }

  void set_motion(int slot, Motion<float> to) {
    x[slot] = to.x;
    y[slot] = to.y;
    speed[slot] = to.speed;
    set_heading(slot, to.heading);
  }

  void set_errors(int slot, Motion<float> to) {
    x_error[slot] = to.x;
    y_error[slot] = to.y;
    heading_error[slot] = to.heading;
    speed_error[slot] = to.speed;
  }

  // Ends a sub-step of one whose motion is given. It may slide sideways, and then its width adds as
  // much to `driven` as its length does forwards.
  void move_to(int slot, Motion<float> to, double duration) {
    const Vector shift = in_frame(direction(slot), Vector{to.x, to.y} - position(slot));
    const float slenderness = (nose[slot] + tail[slot]) / (2 * half_width[slot]);
    driven[slot] = max(std::abs(shift.x), slenderness * std::abs(shift.y));
    acceleration[slot] = static_cast<float>((to.speed - speed[slot]) / duration);
    set_motion(slot, to);
  }

  void set_command(int slot, const Command& to) {
    control[slot] = to.control;
    commanded_acceleration[slot] = to.acceleration;
    commanded_steering[slot] = to.steering;
    curvature[slot] = to.steering == 0 ? 0 : curvature_of(to.steering, wheelbase[slot]);
    lane_shift[slot] = to.lane_shift;
    commanded_offset[slot] = to.offset;
    is_careful[slot] = to.is_careful;
    guided_curvature[slot] = kInfinity;
    needs_perception[slot] = to.control != Control::kAbsent;
  }

  void set_driver(int slot, const Driver& to, int initial_lane_shift = 0) {
    set_command(slot, {Control::kDriver, 0, 0, initial_lane_shift, 0, to.is_careful});
    desired_speed[slot] = to.following.desired_speed;
    time_headway[slot] = to.following.time_headway;
    minimum_gap[slot] = to.following.minimum_gap;
    max_acceleration[slot] = to.following.max_acceleration;
    comfortable_braking[slot] = to.following.comfortable_braking;
    limit_share[slot] = to.following.limit_share;
    lane_policy[slot] = to.lane_changing.policy;
    politeness[slot] = to.lane_changing.politeness;
    threshold[slot] = to.lane_changing.threshold;
    safe_braking[slot] = to.lane_changing.safe_braking;
    yields[slot] = to.lane_changing.yields;
  }

  // The missions of agents and players are judged after every sub-step, up to their outcome.
  void set_controller(int slot, Controller to, const Mission& given) {
    controller[slot] = to;
    mission[slot] = given;
    is_judged[slot] = to >= Controller::kAgent && given.outcome == Outcome::kRunning;
  }

  // Puts a road user into a slot. It rolls straight on until it gets a driver or a command.
  void add(int slot, std::int64_t new_id, const RoadUserType& type, Motion<float> start) {
    const auto& [new_kind, size, limits] = type;
    used = max(used, padded(slot + 1));
    id[slot] = new_id;
    slot_hint[hint_index(new_id)] = slot;
    kind[slot] = new_kind;
    acceleration_limit[slot] = limits.acceleration;
    braking_limit[slot] = limits.braking;
    curvature_limit[slot] = limits.steering_tangent / size.wheelbase;
    top_speed[slot] = limits.top_speed;
    nose[slot] = size.length - size.rear_overhang;
    tail[slot] = size.rear_overhang;
    half_width[slot] = size.width / 2;
    wheelbase[slot] = size.wheelbase;
    acceleration[slot] = 0;
    wait[slot] = {};
    detour[slot] = {};
    stopped_at[slot] = kNone;
    set_controller(slot, Controller::kBehavior, {});
    set_motion(slot, start);
    set_errors(slot, {});
    set_command(slot, {Control::kSteering});
  }

  // Puts a copy of another table's road user into a slot.
  void copy_row(const RoadUsers& from, int from_slot, int slot) {
    used = max(used, padded(slot + 1));
    store.copy_hot_slot(from.store, from.slots, from_slot, slots, slot);
    set_errors(slot, from.errors(from_slot));
    mission[slot] = from.mission[from_slot];
    wait[slot] = from.wait[from_slot];
    detour[slot] = from.detour[from_slot];
    stopped_at[slot] = from.stopped_at[from_slot];
    id[slot] = from.id[from_slot];
    kind[slot] = from.kind[from_slot];
    agent[slot] = from.agent[from_slot];
  }

  void remove(int slot) {
    controller[slot] = Controller::kBehavior;
    is_judged[slot] = 0;
    set_command(slot, {Control::kAbsent});
    side_claim[slot] = 0;
    track[slot] = side_track[slot] = kOffTrack;
    speed[slot] = 0;
  }

  // Removes everyone, and leaves nothing in the slots that would stir once they are in use again.
  void clear() {
    for (int slot = 0; slot < used; ++slot) {
      remove(slot);
      acceleration[slot] = driven[slot] = 0;
      may_collide[slot] = 0;
    }
    used = 0;
  }

 private:
  int hint_index(std::int64_t of) const {
    return static_cast<int>(static_cast<std::uint32_t>(of) % static_cast<std::uint32_t>(slots));
  }
};

}  // namespace lanewise
