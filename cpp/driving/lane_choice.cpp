#include "driving/lane_choice.hpp"

#include "driving/perception.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kSettledOffset = 0.4f;  // m from the centre at which the last change is over
constexpr float kNoticeTime = 1.0f;     // s until the new follower reacts
constexpr float kEndingBias = 2.0f;     // m/s^2 of incentive to leave a lane that ends in sight

// A vehicle's place among the traffic of one lane. Others' parameters cannot be seen, so the
// driver judges them by its own.
class Opening {
 public:
  Opening(const World& world, int slot, const Corridor& corridor)
      : driver_(world.vehicles.following(slot)),
        speed_(world.vehicles.speed[slot]),
        length_(world.vehicles.nose[slot] + world.vehicles.tail[slot]),
        ahead_(as_obstacle(world.vehicles, corridor.leader())) {
    const Neighbour follower = corridor.follower();
    gap_behind_ = follower.gap;
    follower_speed_ = follower ? world.vehicles.speed[follower.slot] : 0;
  }

  Obstacle ahead() const { return ahead_; }
  float own_braking() const { return idm_braking(driver_, speed_, ahead_); }
  float follower_braking() const {
    return idm_braking(driver_, follower_speed_, {gap_behind_, speed_});
  }

  // How much harder the follower brakes for this vehicle than it would without it.
  float hindrance() const {
    const Obstacle beyond{gap_behind_ + length_ + ahead_.gap, ahead_.speed};
    return follower_braking() - idm_braking(driver_, follower_speed_, beyond);
  }

  // Whether both gaps allow a firm stop, the follower's after `delay` seconds of closing in.
  bool allows_stopping(float delay) const {
    const float gap = gap_behind_ - delay * max(follower_speed_ - speed_, 0.0f);
    return min(ahead_.gap, gap) > kLastGap && braking_to_stop(speed_, ahead_) < kFirmBraking &&
           braking_to_stop(follower_speed_, {gap, speed_}) < kFirmBraking;
  }

  bool is_safe(float safe_braking) const {
    return max(own_braking(), follower_braking()) < safe_braking && allows_stopping(kNoticeTime);
  }

 private:
  Following driver_;
  float speed_, length_;
  Obstacle ahead_;
  float gap_behind_, follower_speed_;
};

Opening opening_at(const World& world, int slot, Place place) {
  return {world, slot, Corridor(world, slot, place, kAnyClaim)};
}

bool leads_away_from_goal(const World& world, int from, int to) {
  const Goal* goal = world.goal.get();
  return goal && goal->reachable(from) &&
         (!goal->reachable(to) ||
          std::abs(goal->lane_changes(to)) > std::abs(goal->lane_changes(from)));
}

// The side to change to now, or 0.
int best_side(const World& world, int slot) {
  const Map& map = *world.map;
  const LaneChanging& manner = world.vehicles.lane_changing[slot];
  const Place place = world.vehicles.place[slot];
  const Opening own(world, slot, Corridor(world, slot, kBody | kSignal));
  if (own.ahead().gap < kPullOutRoom && own.ahead().speed < 2) return 0;  // boxed in

  const float room = min(map.room(place), kSightRange);
  const float cost_here = own.own_braking() + manner.politeness * own.hindrance();
  const int needed_side = side_towards_goal(world, slot);
  int best = 0;
  float best_gain = manner.threshold;
  for (int side : {kLeft, kRight}) {
    const Place target = map.shifted(place, side).place;
    if (!target) continue;
    const float room_there = min(map.room(target), kSightRange);
    const bool needed = side == needed_side;
    const bool shunned =
        room_there < room - 1 || (manner.policy == LanePolicy::kGapMerge &&
                                  leads_away_from_goal(world, place.lane, target.lane));
    if (shunned && !needed) continue;
    const float bias = room_there > room + 1 ? kEndingBias : 0;
    if (!needed && cost_here + bias <= best_gain) continue;  // even an empty lane would not pay

    const Opening there = opening_at(world, slot, target);
    if (!there.is_safe(manner.safe_braking)) continue;
    if (needed) return side;
    const float gain =
        cost_here + bias - there.own_braking() - manner.politeness * there.hindrance();
    if (gain > best_gain) {
      best = side;
      best_gain = gain;
    }
  }
  return best;
}

// A change is abandoned if the gap closes before the vehicle has crossed the line.
bool must_abandon(const World& world, int slot) {
  const Vehicles& vehicles = world.vehicles;
  if (vehicles.side_claim[slot] & kBody) return false;
  const Place target = world.map->shifted(vehicles.place[slot], vehicles.lane_shift[slot]).place;
  return !target || !opening_at(world, slot, target).allows_stopping(0);
}

}  // namespace

int side_towards_goal(const World& world, int slot) {
  if (!world.goal || world.vehicles.lane_changing[slot].policy != LanePolicy::kGapMerge) return 0;
  const Place place = world.vehicles.place[slot];
  const int changes = world.goal->lane_changes(place.lane);
  if (changes == 0) return 0;
  const int side = changes > 0 ? kLeft : kRight;
  const Place target = world.map->shifted(place, side).place;
  return target && !leads_away_from_goal(world, place.lane, target.lane) ? side : 0;
}

void choose_lanes(World& world, float elapsed) {
  Vehicles& vehicles = world.vehicles;
  for (int slot = 0; slot < vehicles.slots; ++slot) {
    if (vehicles.control[slot] != Control::kDriver) continue;
    float& wait = vehicles.until_lane_choice[slot];
    wait -= elapsed;
    int& shift = vehicles.lane_shift[slot];
    if (shift != 0) {
      if (!must_abandon(world, slot)) continue;
      shift = 0;
    } else {
      if (wait > 0 || vehicles.lane_changing[slot].policy == LanePolicy::kKeep) continue;
      if (std::abs(vehicles.offset[slot]) > kSettledOffset || vehicles.side_claim[slot]) continue;
      const bool at_leisure =
          vehicles.background[slot] && world.map->room(vehicles.place[slot]) > kSightRange;
      wait = at_leisure ? kLaneChoicePeriod : 0;
      shift = best_side(world, slot);
      if (shift == 0) continue;
    }
    claim_side(world, slot);
    world.order.refresh(vehicles);
  }
}

}  // namespace lanewise
