#include "driving/lane_choice.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "driving/closures.hpp"
#include "driving/gap_seeking.hpp"
#include "driving/letting_in.hpp"
#include "driving/near_endings.hpp"
#include "driving/opening.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"
#include "driving/screening.hpp"
#include "world/localisation.hpp"

namespace lanewise {

namespace {

constexpr float kSettledOffset = 0.4f;    // m from the centre at which the last change is over
constexpr float kNoticeTime = 1.0f;       // s until the new follower reacts
constexpr float kEndingBias = 2.0f;       // m/s^2 of incentive to leave a lane that ends in sight
constexpr float kMergingHeadway = 0.45f;  // s that a merge leaves at first

constexpr float kChangingTime = 1.5f;  // s until the rear axle is across the line
constexpr float kOverspeed = 1.15f;    // times the speed that suits the new lane's bends

constexpr double kChoiceStagger = 0.2;  // s from one vector of drivers to the next
constexpr int kStaggersPerChoice = 5;   // so each chooses once a second

Opening opening_in(const RoadUsers& users, int slot, const Corridor& corridor) {
  const Neighbour follower = corridor.follower();
  return opening(users, slot, as_obstacle(users, corridor.leader()), follower.gap,
                 follower ? users.speed[follower.slot] : 0);
}

Opening opening_at(const World& world, int slot, Place place) {
  return opening_in(world.users, slot, Corridor(world, slot, place, kAnyClaim));
}

// A careful driver has checked that the follower needs no more than easy braking, so it is enough
// that the follower could stop at all.
bool is_safe(const World& world, int slot, const Opening& there, float notice_time) {
  constexpr float kHardBraking = 7;  // m/s^2
  return there.allows_stopping(notice_time,
                               world.users.is_careful[slot] ? kHardBraking : kFirmBraking);
}

// The incentive, in m/s^2, to move to a side for its own sake.
float side_bias(const World& world, int slot, int side) {
  constexpr float kReluctance = 1;  // m/s^2; lorries and buses seldom overtake
  constexpr float kToKerb = 0.6f;   // m/s^2, of cyclists
  const float bias = world.users.kind[slot] == Kind::kBicycle ? kToKerb : world.slow_side_bias;
  if (side == world.map->driving_side()) return bias;
  return -bias - (world.users.is_heavy(slot) ? kReluctance : 0);
}

// Whether a driver may change to a side at all, here and at its speed.
bool may_change(const World& world, int slot, int side, bool is_needed, bool is_stuck) {
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const Place place = users.place(slot);
  // Those who steer gently take longer, and so does a long body.
  const bool is_gentle = users.is_heavy(slot) || users.is_careful[slot];
  // So does a careful change that runs on from the last.
  const float further =
      users.is_careful[slot] ? max(static_cast<float>(-side) * users.offset[slot], 0.0f) : 0;
  const float speed = ((is_gentle ? 1.3f : 1) + further / 4) * users.speed[slot] +
                      2 * users.longer_nose(slot) / kChangingTime;
  if (!has_room_to_change(map, place, side, speed,
                          is_stuck || (is_needed && !world.has_classic_rules)))
    return false;
  if (world.has_classic_rules) return true;
  const Place target = map.shifted(place, side).place;
  if (users.is_heavy(slot) && !is_stuck && map.lane(place.lane).admits_heavy &&
      !map.lane(target.lane).admits_heavy)
    return false;
  // Where the map begins, nobody can see what comes from behind.
  constexpr float kBlindStart = 12;  // m
  if (world.hides_routes && target.s < kBlindStart && !is_stuck &&
      map.lane(target.lane).predecessors.empty() && map.lane(place.lane).predecessors.empty())
    return false;
  // A solid line is crossed only by one who has no other way on.
  const float length = (is_needed ? kCrossingRoom : kLeastRoom) + kChangingTime * speed;
  for (float ahead = 0; ahead < length && !is_stuck; ahead += 2) {
    if (map.station(place_along(world, slot, place, ahead)).flags & solid_towards(side))
      return false;
  }
  if (!world.is_network()) return true;
  bool meets_someone = false;
  const float way = length + square(speed) / kFirmBraking;
  for_each_closure(world, slot, target, way, [&](const Closure& closure, float distance) {
    meets_someone |= closure.urgency >= Urgency::kCrossing && distance < way;
  });
  return !meets_someone && (is_needed || min(world.junctions.line_at[slot],
                                             world.junctions.closed_at[slot]) > 2 * length);
}

bool ends_behind_obstacle(const World& world, int slot, Place target) {
  if (world.has_classic_rules) return false;
  const float range = 2 * kChangingRoom + world.users.nose[slot] + 2 * world.users.speed[slot];
  const Corridor corridor(world, slot, target, kBody);
  return std::ranges::any_of(std::array{0, 1}, [&](int skipped) {
    const Neighbour leader = corridor.leader(skipped, range);
    return leader && is_obstacle(world, leader.slot);
  });
}

// The mean speed that the vehicles ahead of a place allow over the next so many seconds.
float speed_in_prospect(const World& world, int slot, Place place, float seconds) {
  const RoadUsers& users = world.users;
  const Corridor corridor(world, slot, place, kBody);
  float speed = users.free_speed(slot);
  for (int skipped : {0, 1}) {
    const Obstacle ahead = as_obstacle(users, corridor.leader(skipped));
    speed =
        min(speed, ahead.speed + (ahead.gap - users.time_headway[slot] * ahead.speed) / seconds);
  }
  return speed;
}

// A careful driver makes no change that it would soon want to take back.
bool is_lasting_gain(const World& world, int slot, int side, Place target) {
  constexpr float kOvertakingTime = 10, kStayingTime = 20;  // s
  constexpr float kLeastGain = 1, kMostLoss = 0.2f;         // m/s
  const bool returns = side == world.map->driving_side() && world.slow_side_bias > 0;
  const float seconds = returns ? kStayingTime : kOvertakingTime;
  return speed_in_prospect(world, slot, target, seconds) -
             speed_in_prospect(world, slot, world.users.place(slot), seconds) >
         (returns ? -kMostLoss : kLeastGain);
}

// The side to change to now, or 0.
int best_side(const World& world, int slot) {
  const Map& map = *world.map;
  const RoadUsers& users = world.users;
  const LaneChanging changing = users.lane_changing(slot);
  const Place place = users.place(slot);
  const Opening own = opening_in(users, slot, Corridor(world, slot, kBody | kSignal));
  const int way_out = side_to_get_out(world, slot);
  const float least_gap = way_out != 0 && is_behind_obstacle(world, slot) ? kTightestPullOut
                          : way_out == 0 && users.is_heavy(slot)          ? 2 * users.nose[slot]
                                                                          : kPullOutRoom;
  if (own.ahead.gap + square(own.ahead.speed) / (2 * kFirmBraking) < least_gap)
    return 0;  // boxed in

  const float warning = warning_distance(world, slot), room = min(map.room(place), warning);
  const float cost_here = own.cost(changing.politeness);
  const int needed_side = way_out != 0 ? way_out : side_towards_goal(world, slot);
  // Once stuck, even the timid push in.
  const bool pushes = way_out != 0 && (users.is_background(slot) || !world.has_classic_rules);
  const bool merges = !world.has_classic_rules && merges_at_speed(world, slot);
  const float safe_braking = max(changing.safe_braking, pushes ? kFirmBraking : 0);
  const auto is_acceptable = [&](const Opening& there, bool needed) {
    if (users.is_careful[slot]) return suits_careful_driver(world, slot, there, needed);
    return there.is_gentle(safe_braking) ||
           (merges && there.leaves(kMergingHeadway, safe_braking / 2));
  };
  int best = 0;
  float best_gain = changing.threshold;
  for (int side : {kLeft, kRight}) {
    const Place target = map.shifted(place, side).place;
    if (!target) continue;
    const float room_there = min(map.room(target), warning);
    const bool needed = side == needed_side || (merges && room_there > room + 1 && !needed_side);
    const bool shunned =
        room_there < room - 1 || (changing.policy == LanePolicy::kGapMerge &&
                                  leads_away_from_goal(world, slot, place, target));
    if ((shunned && !needed) || own.speed > kOverspeed * map.cautious_speed(target)) continue;
    const float bias = room_there > room + 1 ? kEndingBias : side_bias(world, slot, side);
    if (!needed && cost_here + bias <= best_gain) continue;  // even an empty lane would not pay

    const Opening there = opening_at(world, slot, target);
    if (!is_acceptable(there, needed) || !is_safe(world, slot, there, kNoticeTime)) continue;
    // In a town, a leader who still moves may hide parked cars until it pulls out.
    const bool looks = side != way_out && (there.ahead.speed == 0 || world.is_network());
    if (looks && ends_behind_obstacle(world, slot, target)) continue;
    if (!may_change(world, slot, side, needed, side == way_out)) continue;
    if (needed) return side;
    if (users.is_careful[slot] && room_there <= room + 1 &&
        !is_lasting_gain(world, slot, side, target))
      continue;
    const float gain = cost_here + bias - there.cost(changing.politeness);
    if (gain > best_gain) {
      best = side;
      best_gain = gain;
    }
  }
  return best;
}

// A change is abandoned if the gap closes before the vehicle has crossed the line, or if it comes
// to a stop at an obstacle in the new lane.
bool must_abandon(const World& world, int slot) {
  const RoadUsers& users = world.users;
  const Place target = world.map->shifted(users.place(slot), users.lane_shift[slot]).place;
  // In stop-and-go traffic, a change may come to a halt in a junction and block it.
  if (users.is_careful[slot] && users.wait[slot].until(world.time) > kPatience &&
      world.map->distance_to_conflict(users.place(slot), 1, false) == 0)
    return true;
  const bool is_leaving_last_lane =
      users.is_careful[slot] && users.side[slot] * users.lane_shift[slot] < 0;
  if ((users.side_claim[slot] & kBody) && !is_leaving_last_lane) {
    return target && users.wait[slot].until(world.time) > 2 * kPatience &&
           ends_behind_obstacle(world, slot, target);
  }
  return !target || !is_safe(world, slot, opening_at(world, slot, target), 0);
}

// Returns whether the driver has begun or abandoned a change.
bool reconsider(World& world, int slot) {
  RoadUsers& users = world.users;
  int& shift = users.lane_shift[slot];
  if (shift != 0) {
    if (!must_abandon(world, slot)) return false;
    shift = 0;
  } else {
    if (!is_ready_to_change(world, slot) || users.lane_policy[slot] == LanePolicy::kKeep)
      return false;
    shift = best_side(world, slot);
    if (shift == 0) return false;
  }
  claim_side(world, slot);
  if (world.is_network()) {
    world.junctions.granted[slot] = -kInfinity;  // it was for another way
    world.junctions.waited[slot] = 0;
  }
  world.order.refresh(users);
  perceive(world, slot);
  return true;
}

}  // namespace

bool is_ready_to_change(const World& world, int slot) {
  const RoadUsers& users = world.users;
  if (users.commanded_offset[slot] != 0) return false;
  if (std::abs(users.offset[slot]) < kSettledOffset && !users.side_claim[slot]) return true;
  if (world.has_classic_rules && !users.is_careful[slot]) return false;
  if (users.speed[slot] < kCrawl && !users.side_claim[slot]) return true;
  // For the goal, one change may run straight into the next.
  const int side = side_towards_goal(world, slot);
  if (side == 0) return false;
  if (users.is_careful[slot])
    return static_cast<float>(side) * users.sin_error[slot] > 0 || !users.side_claim[slot];
  return !(users.side_claim[slot] && users.side[slot] != side) &&
         static_cast<float>(side) * users.offset[slot] > -kSettledOffset;
}

bool has_room_to_change(const Map& map, Place place, int side, float speed, bool is_stuck) {
  constexpr float kBraking = 3;  // m/s^2
  const Place target = map.shifted(place, side).place;
  const float changing = (is_stuck ? kLeastRoom : kChangingRoom) + kChangingTime * speed;
  const float stopping = min(changing + square(speed) / (2 * kBraking), kSightRange);
  const auto is_clear = [&](Place from) {
    return map.distance_to_conflict(from, changing) >= changing &&
           map.distance_to_conflict(from, stopping, false) >= stopping;
  };
  return target && map.stays_open(place, side, changing) &&
         (!map.is_network() || (is_clear(place) && is_clear(target)));
}

void choose_lanes(World& world, double end_time) {
  const RoadUsers& users = world.users;
  const auto may_keep_lane = [&](int slot) {
    return users.is_background(slot) && users.lane_shift[slot] == 0 &&
           (!users.near_ending(slot) || world.map->room(users.place(slot)) >= kSightRange);
  };
  bool is_anyone_slow = false;
  std::array<int, kVectorWidth> is_served{};
  int served_until = 0;  // the slot before which `is_served` holds
  for_each_flagged(users.needs_perception, users.used, [&](int slot) {
    is_anyone_slow |= users.speed[slot] < kWalkingPace;
    if (!(users.needs_perception[slot] & kIsBusy)) return;
    if (slot >= served_until && users.near_ending(slot) && users.is_background(slot)) {
      is_served = perceive_near_endings(world, slot);
      served_until = padded(slot + 1);
    }
    if (slot < served_until && is_served[slot % kVectorWidth]) return;
    perceive(world, slot);
    if (users.control[slot] == Control::kDriver && !may_keep_lane(slot) && reconsider(world, slot))
      served_until = 0;  // the others have to see its signal
  });
  const std::int64_t before = periods_until(kChoiceStagger, world.time);
  const std::int64_t staggers = periods_until(kChoiceStagger, end_time) - before;
  // How many staggers ago the next vector of drivers last chose.
  int phase = static_cast<int>(static_cast<std::uint64_t>(before) % kStaggersPerChoice);
  for (int first = 0; staggers > 0 && first < users.used; first += kVectorWidth) {
    const bool is_due = phase + staggers >= kStaggersPerChoice;
    if (++phase == kStaggersPerChoice) phase = 0;
    if (!is_due) continue;
    const auto candidates = screen_lane_changes(world, first);
    // By the classic rules, only the slow may have a reason that the screening does not know.
    const int asks_all = !world.has_classic_rules;
    int is_asked[kVectorWidth];
    for_each_slot(kVectorWidth, [&](int k) {
      is_asked[k] = candidates[k] | (users.needs_perception[first + k] & kIsSlow) | asks_all;
    });
    for (auto bits = nonzero_bits(is_asked); bits != 0; bits &= bits - 1) {
      const int k = std::countr_zero(bits), slot = first + k;
      const bool is_candidate =
          candidates[k] ||
          (users.needs_perception[slot] == kIsSlow && side_to_get_out(world, slot)) ||
          (!world.has_classic_rules && users.is_background(slot) &&
           (users.kind[slot] == Kind::kBicycle ||
            world.map->room(users.place(slot)) < warning_distance(world, slot)));
      if (is_candidate && may_keep_lane(slot)) reconsider(world, slot);
    }
  }
  if (is_anyone_slow) let_in_stuck_vehicles(world);
  if (!world.has_classic_rules) open_gaps_for_goals(world);
}

}  // namespace lanewise
