#include "driving/perception.hpp"

#include <tuple>

#include "driving/careful.hpp"
#include "driving/gap_seeking.hpp"
#include "driving/lane_choice.hpp"
#include "driving/letting_in.hpp"
#include "driving/passing.hpp"
#include "driving/strangers.hpp"
#include "world/listed_vehicles.hpp"

namespace lanewise {

namespace {

constexpr float kRatherThanMiss = 3.4f;  // m/s^2 with which a careful driver brakes for its goal

// Whether a vehicle that is pulling out to `side` already has its nose clear of its old leader.
bool clears(const World& world, int slot, int side, Neighbour leader) {
  constexpr float kClearance = 0.3f;  // m
  if (world.order[leader.rank].is_side()) return false;
  const RoadUsers& users = world.users;
  const int other = leader.slot;
  const Vector nose = users.position(slot) + users.nose[slot] * users.direction(slot);
  const Vector along = world.map->station(users.place(other)).tangent;
  // From afar, a bend would pass for clearance.
  const float bend = 0.5f * std::abs(users.lane_curvature[other]) * square(leader.gap);
  return static_cast<float>(side) * cross(along, nose - users.position(other)) - bend >
         users.half_width[slot] + users.half_width[other] + kClearance;
}

// The acceleration that tucks a vehicle in just behind a car in the next lane, where the gap that
// the next car leaves is at its widest.
float line_up(const Following& driver, float speed, Obstacle ahead) {
  const float tucked_gap =
      max(1.5f, 0.8f * (driver.minimum_gap + driver.time_headway * speed) + 0.2f);  // m
  constexpr float kStiffness = 0.6f, kDamping = 1.5f;                               // 1/s^2, 1/s
  constexpr float kGentleBraking = 2;                                               // m/s^2
  return max(kStiffness * (ahead.gap - tucked_gap) + kDamping * (ahead.speed - speed),
             -kGentleBraking);
}

// Metres to where a driver waits to change lanes for its goal, but not where no change could be
// made.
float distance_to_last_chance(const World& world, int slot) {
  const float room = room_for_changes(world, slot);
  if (room == kInfinity || world.users.speed[slot] >= kCrawl) return room;
  const int side = side_towards_goal(world, slot);
  const bool could_change =
      side && has_room_to_change(*world.map, world.users.place(slot), side, 0, true) &&
      (world.has_classic_rules || is_ready_to_change(world, slot));
  return could_change ? room : kInfinity;
}

// For a goal that asks a driver to slow down or stop.
Obstacle goal_as_obstacle(const World& world, int slot) {
  constexpr float kStopInside = 4;  // m
  const Goal& goal = *world.goal_of(slot);
  const RoadUsers& users = world.users;
  const Place place = users.place(slot);
  const float spare = users.minimum_gap[slot];
  if (goal.top_speed() >= users.free_speed(slot) || goal.lane_changes(place.lane) != 0) return {};
  if (goal.contains(place)) return {users.speed[slot] > goal.top_speed() ? 0 : kInfinity};
  return {goal.distance(place) + kStopInside + spare, goal.top_speed()};
}

// Easing off early for a lane's end, as IDM does, would leave a driver too slow to merge.
float acceleration_to_merge(const World& world, int slot, Obstacle end) {
  constexpr float kLateBraking = 2.5f;  // m/s^2
  const RoadUsers& users = world.users;
  const float speed = users.speed[slot];
  const int side = side_that_goes_on(*world.map, users.place(slot));
  const float needed = square(speed) / (2 * max(end.gap - users.minimum_gap[slot], 0.1f));
  if (needed > kLateBraking) return -needed;
  const Place target = world.map->beside(users.place(slot), side).place;
  const Obstacle ahead = as_obstacle(users, Corridor(world, slot, target, kBody).leader());
  return ahead.speed > speed / 2 ? line_up(users.following(slot), speed, ahead)
                                 : users.max_acceleration[slot];
}

// A careful driver chooses its own speed for a free road.
float allowed_behind(const World& world, int slot, Obstacle obstacle) {
  const RoadUsers& users = world.users;
  if (!users.is_careful[slot]) return follow_as<false>(users, slot, obstacle);
  Following driver = users.following(slot);
  if (users.lane_shift[slot] != 0 || users.side_claim[slot]) driver.time_headway = kClosedUpHeadway;
  return follow_gently(driver, users.speed[slot], obstacle);
}

// The most that a driver may accelerate, given everything but the leader in its own lane.
template <bool kIsClassic>
class AccelerationCap {
 public:
  static float of(const World& world, int slot) {
    const RoadUsers& users = world.users;
    AccelerationCap cap(world, slot);
    if (users.has_left_map(slot))
      return cap.is_careful() ? -users.comfortable_braking[slot] : -kFirmBraking;
    if (users.lane_shift[slot] != 0) {
      cap.heed_target_lane();
      return cap.most_;
    }
    const float room = users.near_ending(slot) ? world.map->room(cap.place_) : kInfinity;
    if (room < kSightRange) cap.heed_lane_end(room);
    if (users.side_claim[slot] & kBody) cap.heed_side_lane();
    if (users.near_ending(slot) && makes_room(users, slot)) cap.heed_mergers(room);
    if (users.lane_policy[slot] == LanePolicy::kGapMerge && world.goal_of(slot)) cap.heed_goal();
    return cap.most_;
  }

 private:
  AccelerationCap(const World& world, int slot)
      : world_(world), users_(world.users), slot_(slot), place_(users_.place(slot)) {}

  bool is_careful() const { return !kIsClassic && users_.is_careful[slot_]; }

  Neighbour leader_at(Place where, int claims) const {
    return where ? Corridor(world_, slot_, where, claims).leader() : Neighbour{};
  }

  void keep_below(float acceleration) { most_ = min(most_, acceleration); }

  void heed(Obstacle obstacle, float hardest_braking = kMaxBraking) {
    const float allowed = kIsClassic ? follow_as<true>(users_, slot_, obstacle)
                                     : allowed_behind(world_, slot_, obstacle);
    keep_below(max(allowed, -hardest_braking));
  }

  void slow_for(Place target) {
    const float fit = world_.map->cautious_speed(target), speed = users_.speed[slot_];
    if (fit >= speed) return;
    keep_below(max(follow(users_.following(slot_), fit, speed, {}),
                   is_careful() ? -kRatherThanMiss : -kInfinity));
  }

  void heed_target_lane() {
    const int shift = users_.lane_shift[slot_];
    const Place target = world_.map->shifted(place_, shift).place;
    heed(as_obstacle(users_, leader_at(target, kBody | kSignal)));
    if (users_.near_ending(slot_) || std::abs(shift) > 1) heed(dead_end(world_, slot_, target));
    if (is_careful() && target) slow_for(target);
  }

  void heed_lane_end(float room) {
    Obstacle end = dead_end(users_, slot_, room);
    // With its goal before the end, a driver needs no room to pull out.
    const Goal* goal = kIsClassic ? nullptr : world_.goal_of(slot_);
    if (goal && goal->has_section_on(place_.lane) && !goal->contains(place_) &&
        !goal->is_missed(place_)) {
      end.gap += kPullOutRoom + users_.minimum_gap[slot_] - kLastGap;
    }
    if (is_careful()) {
      keep_below(stop_late(world_, slot_, end.gap - users_.minimum_gap[slot_]));
    } else if (!kIsClassic && merges_at_speed(world_, slot_)) {
      keep_below(acceleration_to_merge(world_, slot_, end));
    } else {
      heed(end);
    }
  }

  // The lane that its body reaches into.
  void heed_side_lane() {
    const Neighbour leader = leader_at(users_.side_place(slot_), kBody);
    if (leader && !clears(world_, slot_, -users_.side[slot_], leader))
      heed(as_obstacle(users_, leader));
  }

  // Those whose lanes end well within the `room` metres that its own goes on.
  void heed_mergers(float room) {
    const float speed = users_.speed[slot_];
    const float zone = merge_zone(speed, room);
    for (int side : {kLeft, kRight}) {
      const Place beside = world_.map->beside(place_, side).place;
      if (!beside || world_.map->room(beside) > zone) continue;
      const Obstacle merger = as_obstacle(users_, leader_at(beside, kBody));
      if (can_let_in(users_.following(slot_), speed, merger))
        heed(merger, users_.comfortable_braking[slot_]);
    }
  }

  void heed_goal() {
    const Following driver = users_.following(slot_);
    const float room = distance_to_last_chance(world_, slot_);
    const float hardest = is_careful() ? kRatherThanMiss : driver.comfortable_braking;
    if (room == kInfinity) {
      const bool has_arrived = world_.goal_of(slot_)->contains(place_);
      heed(goal_as_obstacle(world_, slot_), has_arrived ? driver.comfortable_braking : hardest);
    } else if (is_careful()) {
      keep_below(max(stop_late(world_, slot_, room), -hardest));
    } else {
      heed({room + driver.minimum_gap}, hardest);
    }

    const int side = side_towards_goal(world_, slot_);
    if (side == 0) return;
    const Place target = world_.map->beside(place_, side).place;
    slow_for(target);
    if (is_careful()) return keep_below(stay_able_to_pull_out(world_, slot_));
    const Obstacle ahead = as_obstacle(users_, leader_at(target, kBody));
    // A slow queue is better passed: the gaps open at its front.
    if (ahead.speed > 0.5f * users_.free_speed(slot_))
      keep_below(line_up(driver, users_.speed[slot_], ahead));
    // Stay far enough behind a slow leader to pull out.
    const float slowness = max(1 - users_.leader_speed[slot_] / 5, 0.0f);
    heed({users_.gap[slot_] - slowness * kPullOutRoom, users_.leader_speed[slot_]},
         driver.comfortable_braking);
  }

  const World& world_;
  const RoadUsers& users_;
  int slot_;
  Place place_;
  float most_ = kInfinity;  // m/s^2
};

// For the vector of slots from `first` on.
inline void find_leaders_of(World& world, int first) {
  RoadUsers& users = world.users;
  const TrackScale scale = world.map->track_scale();
  const ListedVehicles next(world, world.order.ranks_from(first), 1);
  for_each_slot(kVectorWidth, [&](int k) {
    const int slot = first + k;
    const float distance = scale.metres(next.track[k] - users.track[slot]);
    const float gap = distance - users.nose[slot] - next.tail[k];
    const bool in_sight = distance <= kSightRange;
    const bool follows = (next.claim[k] & heeded_claims(users, slot)) != 0;
    const int busy =
        users.lane_shift[slot] | users.side_claim[slot] | (users.station_flags[slot] & kNearEnding);
    const bool cruises = users.is_background(slot) & (busy == 0) & (follows | !in_sight);

    users.gap[slot] = in_sight ? gap : kInfinity;
    users.leader_speed[slot] = next.lane_speed[k];
    users.leader_braking[slot] = -next.acceleration[k];
    users.acceleration_cap[slot] = kInfinity;
    users.target_offset[slot] = 0;

    users.needs_perception[slot] =
        users.present(slot) * (kIsBusy * !cruises + kIsSlow * (users.speed[slot] < kWalkingPace));
    users.may_collide[slot] =
        users.present(slot) & ((users.is_well_inside[slot] == 0) | (gap <= kLongestPlainTail));
  });
}

}  // namespace

LANEWISE_VECTORISED void find_leaders(World& world) {
  for (int first = 0, used = world.users.used; first < used; first += kVectorWidth)
    find_leaders_of(world, first);
}

LANEWISE_VECTORISED void flag_offset_drivers(RoadUsers& users) {
  for_each_slot(users.used, [&](int slot) {
    users.needs_perception[slot] |= kIsBusy * (users.commanded_offset[slot] != 0);
  });
}

void perceive(World& world, int slot) {
  RoadUsers& users = world.users;
  users.guided_curvature[slot] = kInfinity;
  if (!users.tracks_lane(slot)) return;
  int& shift = users.lane_shift[slot];
  // If the target lane has ended, the nearest one on the way takes its place.
  std::tie(shift, users.target_offset[slot]) = world.map->nearest_shift(users.place(slot), shift);
  const bool keeps_offset = shift == 0 && users.commanded_offset[slot] != 0;
  if (keeps_offset) {
    const bool is_as_asked = users.control[slot] == Control::kSmooth;
    users.target_offset[slot] =
        is_as_asked ? users.commanded_offset[slot] : offset_kept(world, slot);
  }

  // How a careful driver steers past others depends on its leader.
  if (users.control[slot] != Control::kDriver && !users.is_careful[slot]) return;

  const Corridor corridor(world, slot, heeded_claims(users, slot));
  Neighbour leader = keeps_offset
                         ? leader_in_the_way(world, slot, corridor)
                         : corridor.leader(0, !world.has_classic_rules && users.is_background(slot)
                                                  ? following_range(users, slot)
                                                  : kSightRange);
  // A long body may be alongside several.
  const int most_cleared = shift == 0 ? 0 : users.is_heavy(slot) ? 3 : 1;
  for (int cleared = 1;
       cleared <= most_cleared && leader && clears(world, slot, shift > 0 ? kLeft : kRight, leader);
       ++cleared)
    leader = corridor.leader(cleared);
  if (world.hides_routes) leader = past_people(world, corridor, leader);
  const Obstacle ahead = as_obstacle(users, leader);
  // Who is pulling out may creep right up to the old leader, or they would block both lanes.
  const bool passes = keeps_offset && is_passing(world, slot);
  const bool creeps = (shift != 0 || passes) && ahead.speed < kCrawl;
  users.gap[slot] =
      ahead.gap +
      (creeps ? users.minimum_gap[slot] - (users.is_heavy(slot) ? 3 : 1) * kLastGap : 0);
  if (creeps && ahead.gap < kPullOutRoom - 1 &&
      (passes ? users.speed[slot] < kWalkingPace && std::abs(users.sin_error[slot]) < 0.55f &&
                    std::abs(users.target_offset[slot] - users.offset[slot]) > 1
              : is_behind_obstacle(world, slot))) {
    // So close up, it takes full lock to get the nose past.
    users.guided_curvature[slot] =
        std::copysign(users.curvature_limit[slot], users.target_offset[slot]);
    users.gap[slot] = min(ahead.gap + kLastGap, kLastGap) + users.minimum_gap[slot] - 0.2f;
  }
  if (passes && users.guided_curvature[slot] == kInfinity)
    users.guided_curvature[slot] = curvature_for_passing(world, slot);
  users.leader_speed[slot] = ahead.speed;
  users.leader_braking[slot] = ahead.braking;
  users.acceleration_cap[slot] =
      world.has_classic_rules && !(world.has_careful_drivers && users.is_careful[slot])
          ? AccelerationCap<true>::of(world, slot)
          : AccelerationCap<false>::of(world, slot);
}

}  // namespace lanewise
