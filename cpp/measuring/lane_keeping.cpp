#include "measuring/lane_keeping.hpp"

#include <algorithm>

namespace lanewise {

namespace {

constexpr float kSwing = 0.5f;      // m sideways that count as a move
constexpr float kWeavingTime = 15;  // s within which three reversals are weaving

// Whether its body is over a border of its lane, or in a lane that runs the other way.
bool is_astride(const RoadUsers& users, int ego) {
  const float at_nose = users.offset[ego] + users.nose[ego] * users.sin_error[ego] -
                        users.lane_curvature[ego] * square(users.nose[ego]) / 2;
  const float reach = max(std::abs(users.offset[ego]), std::abs(at_nose)) + users.half_width[ego];
  return reach > users.lane_half_width[ego] || users.cos_error[ego] < 0;
}

// Whether something that has to be gone round is in the ego's lane: whatever stands, or is no
// motor vehicle.
bool has_obstacle(const Sample& sample) {
  constexpr float kBehind = 12, kStanding = 1;  // m, m/s
  const RoadUsers& users = sample.world.users;
  const Map::Pose lane = sample.world.map->pose(users.place(sample.ego));
  return std::ranges::any_of(sample.nearby, [&](int other) {
    if (is_motor_vehicle(users.kind[other]) && users.speed[other] > kStanding) return false;
    const Vector apart = in_frame(lane.tangent, users.position(other) - lane.point);
    const float aside = apart.y - users.lane_curvature[sample.ego] * square(apart.x) / 2;
    return apart.x > -kBehind &&
           std::abs(aside) < users.lane_half_width[sample.ego] + users.half_width[other];
  });
}

Place place_if_inside(const World& world, int ego) {
  const RoadUsers& users = world.users;
  return std::abs(users.offset[ego]) <= users.lane_half_width[ego] ? users.place(ego) : Place{};
}

}  // namespace

LaneWatch::LaneWatch(const World& start, int ego) : home_(place_if_inside(start, ego)) {}

void LaneWatch::measure(const Sample& sample) {
  const RoadUsers& users = sample.world.users;
  watch_solid_lines(sample);
  // No car keeps to the centre line of a tight bend.
  const bool is_tight = users.station_flags[sample.ego] & kTight;
  if (!is_tight && is_astride(users, sample.ego)) last_astride_ = sample.world.time;
  if (is_tight || has_obstacle(sample)) {
    astride_for_ = 0;
    return forget_swings();
  }
  watch_weaving(sample);
  watch_straddling(sample);
}

// A line is crossed when the middle of the rear axle leaves a lane over it.
void LaneWatch::watch_solid_lines(const Sample& sample) {
  constexpr float kSameCrossing = 2;  // s
  const World& world = sample.world;
  const Place place = place_if_inside(world, sample.ego);
  if (!home_ || place.lane == home_.lane) {
    home_ = place;
    return;
  }
  const LanePosition left = world.map->project_from(home_, world.users.position(sample.ego));
  const Station& station = world.map->station(left.place);
  const bool is_outside = std::abs(left.offset) > station.half_width;
  home_ = place || is_outside ? place : left.place;
  const bool is_new = solid_lines_.empty() || world.time > solid_lines_.back().time + kSameCrossing;
  if (is_outside && is_new && (station.flags & solid_towards(left.offset > 0 ? kLeft : kRight))) {
    solid_lines_.push_back({world.time, "solid_line"});
  }
}

void LaneWatch::watch_weaving(const Sample& sample) {
  const float moved = sample.elapsed * sample.lane_velocity().y;
  gone_left_ = max(gone_left_ + moved, 0.0f);
  gone_right_ = max(gone_right_ - moved, 0.0f);
  if (max(gone_left_, gone_right_) < kSwing) return;
  const int swing = gone_left_ > gone_right_ ? kLeft : kRight;
  gone_left_ = gone_right_ = 0;
  if (std::exchange(last_swing_, swing) != -swing) return;

  const double time = sample.world.time;
  if (time < reversals_[0] + kWeavingTime) {
    ++weaves_;
    if (!first_weave_) first_weave_ = {time, "weaving"};
  }
  reversals_ = {reversals_[1], time};
}

void LaneWatch::watch_straddling(const Sample& sample) {
  constexpr float kCreeping = 3;  // m/s; one who is slower may be waiting to merge
  const RoadUsers& users = sample.world.users;
  const bool straddles = last_astride_ == sample.world.time &&
                         users.lane_half_width[sample.ego] > users.half_width[sample.ego];
  if (!straddles) astride_for_ = 0;
  if (straddles && sample.speed > kCreeping) astride_for_ += sample.elapsed;
  if (astride_for_ <= longest_astride_) return;
  end_of_longest_astride_.time = sample.world.time;
  end_of_longest_astride_.value = longest_astride_ = astride_for_;
}

void LaneWatch::forget_swings() {
  last_swing_ = 0;
  gone_left_ = gone_right_ = 0;
  reversals_.fill(-kInfinity);
}

void LaneWatch::report(Readings& readings) const {
  readings.add("solid_lines", static_cast<double>(solid_lines_.size()));
  for (const Event& each : solid_lines_) readings.add(each);
  readings.add("weaves", weaves_);
  readings.add(first_weave_);
  readings.add("straddling", longest_astride_);
  if (longest_astride_ > 0) readings.add(end_of_longest_astride_);
}

}  // namespace lanewise
