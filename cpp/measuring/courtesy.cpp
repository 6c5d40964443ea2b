#include "measuring/courtesy.hpp"

#include "world/stop_lines.hpp"

namespace lanewise {

namespace {

Neighbour follower_at(const World& world, int ego, Place place) {
  return Corridor(world, ego, place, kBody).follower();
}

std::int64_t id_of_follower(const World& world, int ego) {
  const Neighbour follower = follower_at(world, ego, world.users.place(ego));
  return follower ? world.users.id[follower.slot] : kNone;
}

// Whether a driver who had been given the way stops before the ego's path, since the ego has taken
// it. One who was refused has had all the room it asked for, and any stop's last metre is abrupt.
bool has_to_stop_for(const World& world, int other, int ego) {
  constexpr float kNearlyStopped = 2;  // m/s
  const JunctionState& junctions = world.junctions;
  return junctions.followed[other] == kNone && junctions.waits_for[other] == ego &&
         junctions.held_at[other] == kInfinity && world.users.speed[other] > kNearlyStopped;
}

// Whether a person is on a crosswalk's stripes, and next to the ego's path or coming up to it.
bool has_to_be_let_across(const RoadUsers& users, int ego, int person, const Box& stripes) {
  constexpr float kBeside = 0.5f, kComingUp = 3;  // m from the ego's side
  if (users.kind[person] != Kind::kPedestrian || !overlap(stripes, users.box(person))) return false;
  const Vector direction = users.direction(ego);
  const float aside = cross(direction, users.position(person) - users.position(ego));
  const bool is_facing_path = aside * cross(direction, users.direction(person)) < 0;
  return std::abs(aside) - users.half_width[ego] < (is_facing_path ? kComingUp : kBeside);
}

}  // namespace

CourtesyWatch::CourtesyWatch(const World& start, int ego)
    : first_follower_(id_of_follower(start, ego)) {}

void CourtesyWatch::measure(const Sample& sample) {
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  const int ego = sample.ego;
  const float speed = users.lane_speed[ego];
  forced_ = {};
  for (int other = 0; other < min(world.junctions.slots, users.used); ++other) {
    if (!users.present(other)) continue;
    const float gap = world.junctions.followed_gap[other];
    if (world.junctions.followed[other] == ego) note_braking(sample, other, {gap, speed});
    if (has_to_stop_for(world, other, ego)) note_braking(sample, other, {gap, 0});
  }
  const Neighbour follower = follower_at(world, ego, users.place(ego));
  if (follower) note_braking(sample, follower.slot, {follower.gap, speed});
  if (users.side_claim[ego] & kVisible) {
    const Neighbour beside = follower_at(world, ego, users.side_place(ego));
    if (beside) note_braking(sample, beside.slot, {beside.gap, speed});
  }
  if (!world.map->crosswalks().empty()) watch_crosswalks(sample);
}

// Another vehicle's braking is put down to the ego as far as the ego would make a usual driver
// brake. The one that starts behind the ego may start too close, which is not the ego's doing.
void CourtesyWatch::note_braking(const Sample& sample, int other, Obstacle ego) {
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  if (users.control[other] == Control::kScripted) return;
  if (users.control[other] == Control::kReplay && !world.scene->has_reactive_recording()) return;
  const float demand = idm_braking({}, users.speed[other], ego);
  float braking = min(-users.acceleration[other], demand);
  if (users.id[other] == first_follower_) braking = min(braking, -users.acceleration[sample.ego]);
  if (braking > forced_.braking) forced_ = {braking, demand};
  if (braking > hardest_braking_.value) {
    hardest_braking_ = {world.time, hardest_braking_.kind, users.id[other], braking};
  }
}

// It is judged as its front comes onto a crosswalk, unless that shows red to people.
void CourtesyWatch::watch_crosswalks(const Sample& sample) {
  const World& world = sample.world;
  const RoadUsers& users = world.users;
  const Vector front = users.box(sample.ego).corner(1, 0);
  const int before = std::exchange(crosswalk_, world.map->crosswalk_at(front, 0));
  if (crosswalk_ == kNone || crosswalk_ == before) return;
  const auto& [stripes, light] = world.map->crosswalks()[crosswalk_];
  if (aspect_of(world, light).state == LightState::kRed) return;
  for (int other : sample.nearby) {
    if (has_to_be_let_across(users, sample.ego, other, stripes)) {
      people_cut_off_.push_back({world.time, "person_cut_off", users.id[other]});
    }
  }
}

void CourtesyWatch::report(Readings& readings) const {
  readings.add("forced_braking", hardest_braking_.value);
  if (hardest_braking_.value > 0) readings.add(hardest_braking_);
  readings.add("people_cut_off", static_cast<double>(people_cut_off_.size()));
  for (const Event& each : people_cut_off_) readings.add(each);
}

}  // namespace lanewise
