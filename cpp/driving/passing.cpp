#include "driving/passing.hpp"

#include "driving/closures.hpp"
#include "driving/letting_in.hpp"
#include "driving/pass_planning.hpp"
#include "driving/perception.hpp"
#include "driving/right_of_way.hpp"

namespace lanewise {

namespace {

// Cyclists keep to the kerb, but take the lane through junctions.
float usual_offset(const World& world, int slot) {
  constexpr float kFromKerb = 0.7f;  // m
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  if (users.kind[slot] != Kind::kBicycle || users.lane_shift[slot] != 0 ||
      (users.station_flags[slot] & (open_towards(map.driving_side()) | kNearEnding | kTight)) ||
      map.distance_to_conflict(users.place(slot), kClearOfJunction) < kClearOfJunction) {
    return 0;
  }
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, kClearOfJunction);
  if (leader && stays_put(world, leader.slot)) return 0;
  return -passing_side(map) * max(users.lane_half_width[slot] - kFromKerb, 0.0f);
}

void keep_to(World& world, int slot, const Pass& pass) {
  constexpr float kLeastOffset = 0.05f;  // m; it marks the driver as passing
  world.users.commanded_offset[slot] =
      passing_side(*world.map) * max(pass.across + kUsualHalfWidth, kLeastOffset);
  if (leaves_lane(world.users, slot, pass)) close_oncoming_lane(world, slot, pass.length);
}

bool is_allowed(const World& world, int slot, const Pass& pass) {
  return road_allows(world, slot, pass) &&
         (!leaves_lane(world.users, slot, pass) || oncoming_traffic_allows(world, slot, pass));
}

// A driver who is passing takes on those who have come into view, if it may. Otherwise it only
// gets past those that it can no longer stay behind.
std::optional<Pass> go_on_passing(const World& world, int slot) {
  const std::optional<Pass> whole = plan_pass(world, slot);
  if (!whole) return {};
  const bool is_as_planned = whole->across < across_kept(world, slot) + kSidewaysPlay;
  if (is_as_planned && (!whole->is_of_moving || road_allows(world, slot, *whole)) &&
      (!leaves_lane(world.users, slot, *whole) || oncoming_traffic_can_wait(world, slot, *whole)))
    return whole;
  return is_allowed(world, slot, *whole) ? whole : plan_pass(world, slot, true);
}

// The oncoming traffic may never leave a gap by itself. Where it queues beside what is to be
// passed, those behind lose nothing by waiting, so they are asked without a break.
void ask_to_wait(World& world, int slot, const Pass& pass) {
  constexpr float kQueueGap = 25;  // m
  const RoadUsers& users = world.users;
  const float waited = users.wait[slot].until(world.time) / 2;
  if (pass.is_of_moving || waited <= kPatience) return;
  const Neighbour first = first_oncoming(world, slot);
  const bool is_queue_beside = first && first.gap < pass.length + kPassingMargin &&
                               users.speed[first.slot] < 2 * kWalkingPace &&
                               users.gap[first.slot] < kQueueGap;
  if ((is_queue_beside || is_owed_way(world, slot, waited)) && road_allows(world, slot, pass)) {
    close_oncoming_lane(world, slot, users.nose[slot] + pass.length + 1.5f * kPassingMargin,
                        Urgency::kAsking);
  }
}

void consider_passing(World& world, int slot) {
  RoadUsers& users = world.users;
  const Neighbour leader = Corridor(world, slot, kBody).leader(0, kLookout);
  if (!is_passable(world, slot, leader)) return;
  const float least_gap = users.is_heavy(slot) ? users.nose[slot] : kTightestPullOut;
  const std::optional<Pass> pass = plan_pass(world, slot);
  if (!pass || (leader.gap < least_gap && pass->across > across_of(world, slot) + 1)) return;
  if (!is_allowed(world, slot, *pass)) return ask_to_wait(world, slot, *pass);
  // Whoever is passing this driver goes first.
  const Neighbour behind = Corridor(world, slot, kBody).follower(30);
  const bool is_being_passed = behind && is_passing(world, behind.slot) &&
                               users.kind[slot] == Kind::kBicycle &&
                               across_of(world, behind.slot) > across_of(world, slot) + 1 &&
                               users.speed[behind.slot] > kCrawl;
  if (!is_being_passed) keep_to(world, slot, *pass);
}

bool may_pass(const World& world, int slot) {
  const RoadUsers& users = world.users;
  return users.control[slot] == Control::kDriver && users.lane_policy[slot] != LanePolicy::kKeep &&
         users.lane_shift[slot] == 0 && !(users.station_flags[slot] & kTight);
}

}  // namespace

Neighbour leader_in_the_way(const World& world, int slot, const Corridor& corridor) {
  constexpr float kClearance = 0.3f;  // m
  const RoadUsers& users = world.users;
  const float side = passing_side(*world.map);
  // The inner edge of a vehicle, so many metres ahead of its axle if it keeps its heading.
  const auto inner_edge = [&](int each, float ahead) {
    return across_of(world, each) + side * ahead * users.sin_error[each] - users.half_width[each];
  };
  const auto is_passed = [&](Neighbour other) {
    if (world.order[other.rank].is_side()) return false;
    if (!is_passing(world, slot)) {
      return users.speed[other.slot] > users.speed[slot] &&
             side * users.offset[other.slot] > kClearance &&
             inner_edge(other.slot, 0) > outer_edge(world, slot) + kClearance;
    }
    if (!is_passable(world, slot, other) ||
        across_beside(world, slot, other.slot) > across_kept(world, slot) + 2 * kSidewaysPlay)
      return false;
    if (other.gap < (users.speed[slot] < kCrawl ? 1 : 0))
      return is_clear_of(users, slot, other.slot);
    const float closing = max(users.speed[slot] - users.speed[other.slot], 0.0f);
    const float to_its_tail = max(other.gap + users.nose[slot], 0.0f);
    return other.gap > 2 * closing + users.nose[slot] ||
           min(inner_edge(slot, users.nose[slot]), inner_edge(slot, 0.8f * to_its_tail)) >
               outer_edge(world, other.slot) + kClearance;
  };
  const float range = following_range(users, slot);
  Neighbour leader = corridor.leader(0, range);
  for (int skipped = 1; leader && skipped <= kLongestRow && is_passed(leader); ++skipped)
    leader = corridor.leader(skipped, range);
  return leader;
}

void update_passing(World& world) {
  constexpr float kUnknownWay = 3;  // s for which another vehicle is expected to stay out
  RoadUsers& users = world.users;
  // Those who are out already come first.
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot)) continue;
    if (users.control[slot] == Control::kDriver) {
      const auto pass = is_passing(world, slot) ? go_on_passing(world, slot) : std::nullopt;
      users.commanded_offset[slot] = usual_offset(world, slot);
      if (pass) {
        keep_to(world, slot, *pass);
        continue;
      }
    }
    if (is_over_centre_line(world, slot)) {
      const float seconds = users.control[slot] == Control::kDriver ? 1 : kUnknownWay;
      close_oncoming_lane(world, slot, users.nose[slot] + seconds * users.speed[slot]);
    }
  }
  for (int slot = 0; slot < users.slots; ++slot) {
    if (!users.present(slot) || !may_pass(world, slot) || is_passing(world, slot)) continue;
    // Its leader at the last update tells most drivers that there is nothing to pass.
    if (world.junctions.may_face_obstacle[slot]) consider_passing(world, slot);
  }
}

float distance_to_waiting_place(const World& world, int slot, const Corridor& corridor,
                                Neighbour leader) {
  const RoadUsers& users = world.users;
  const float easy = square(users.speed[slot]) / kFirmBraking;
  if (is_over_centre_line(world, slot)) {
    const Neighbour first = first_oncoming(world, slot);
    const bool edges_in = first && !is_passing(world, slot) && users.speed[slot] < kWalkingPace &&
                          is_clear_of(users, slot, first.slot);
    if (first && !edges_in && first.gap > 0 &&
        outer_edge(world, slot) + outer_edge(world, first.slot) > 0) {
      const float its_way = square(users.speed[first.slot]) / kFirmBraking;
      return first.gap - its_way - (is_passing(world, slot) ? pull_out_room(users, slot) : 1);
    }
  }
  if (!leader || !may_pass(world, slot) || is_passing(world, slot)) return kInfinity;
  // A leader who is passing may hide it.
  const bool is_hidden = is_passing(world, leader.slot) || is_over_centre_line(world, leader.slot);
  const Neighbour ahead = is_hidden ? corridor.leader(1, kLookout) : leader;
  if (!ahead || !stays_put(world, ahead.slot) ||
      (users.station_flags[slot] & open_towards(-world.map->driving_side())))
    return kInfinity;
  return max(ahead.gap - pull_out_room(users, slot), easy);
}

}  // namespace lanewise
