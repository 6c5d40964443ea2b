#include "planning/rules.hpp"

#include <algorithm>

#include "driving/avoiding.hpp"
#include "driving/negotiation.hpp"
#include "driving/pass_planning.hpp"
#include "driving/passing.hpp"
#include "driving/perception.hpp"
#include "driving/stopping.hpp"
#include "planning/conflict_edge.hpp"
#include "planning/footprint.hpp"
#include "planning/route_lanes.hpp"
#include "simulation/prediction.hpp"

namespace lanewise {

namespace {

constexpr std::size_t kMostMeetings = 64;  // as many as a set has bits

// The rules are those that a careful driver among strangers would see in the ego's place.
void settle_right_of_way(World& world, const Command& command, const Style& style) {
  const Following following{style.desired_speed, style.time_headway, style.standing_gap,
                            style.acceleration, style.easy_braking};
  assume_steady_traffic(world);
  world.set_driver(world.ego, {following, {LanePolicy::kGapMerge}, true}, command.lane_shift);
  world.users.commanded_offset[world.ego] = command.offset;
  world.junctions.forget(world.ego);
  update_right_of_way(world);
}

float way_to_lines(World& world) {
  const int ego = world.ego;
  const Place own = world.users.place(ego);
  const Place target = world.map->shifted(own, world.users.lane_shift[ego]).place;
  find_stop(world, ego, target ? target : own);
  Restraint restraint(world, ego);
  let_people_cross(world, ego, restraint);
  return min(world.junctions.stop_at[ego],
             distance_to_waiting_place(world, ego, Corridor(world, ego, kBody), {}));
}

// The ego keeps out of the way of those who walk. If it is too late for that, they will wait.
float way_to_people(const World& world, const FrenetRoad& road, const NearStation& start) {
  constexpr float kMoment = 0.8f, kShortest = 4, kLongest = 7;  // s of their way
  constexpr float kSpareTime = 2;                               // s
  constexpr float kBerth = 0.7f, kShort = 2;                    // m
  const RoadUsers& users = world.users;
  const Body body = users.body(world.ego);
  const float speed = users.speed[world.ego];
  float way = kInfinity;
  for (int person = 0; person < users.slots; ++person) {
    if (users.kind[person] != Kind::kPedestrian || !users.present(person) ||
        users.speed[person] < kMoving || !world.on_one_level(world.ego, person))
      continue;
    const float arrival = norm(users.position(person) - users.position(world.ego)) / speed;
    const float foresight =
        speed > kWalkingPace ? clamp(arrival + kSpareTime, kShortest, kLongest) : kShortest;
    for (float seconds : {foresight, kMoment}) {
      Box walk = users.box(person);
      walk.center = walk.center + seconds / 2 * users.velocity(person);
      walk.half_length += seconds / 2 * users.speed[person];
      const std::optional<Box> taken = footprint(road, body, start.along, walk);
      if (!taken ||
          std::abs(taken->center.y - start.offset) > taken->half_width + body.width / 2 + kBerth)
        break;
      const float room = taken->center.x - taken->half_length - start.along - body.nose();
      const float braking = seconds == kMoment ? kMaxBraking : kFirmestInComfort;
      if (square(speed) > 2 * braking * room) continue;
      way = min(way, max(room - kShort, min(square(speed) / (2 * 3.0f), room)));
      break;
    }
  }
  return way;
}

// Whether anyone stands on the reference line within `range` metres.
bool is_line_taken(const World& world, const FrenetRoad& road, float s, float range) {
  constexpr float kBerth = 0.5f;  // m
  const RoadUsers& users = world.users;
  const Body body = users.body(world.ego);
  for (int other = 0; other < users.slots; ++other) {
    if (other == world.ego || !users.present(other) || users.speed[other] > kCrawl ||
        norm(users.position(other) - users.position(world.ego)) > range)
      continue;
    const std::optional<Box> taken = footprint(road, body, s, users.box(other));
    if (taken && std::abs(taken->center.y) < taken->half_width + body.width / 2 + kBerth)
      return true;
  }
  return false;
}

// It is that of a pass, or else a step aside for one who stands in a junction or at a kerb.
void find_line_past_obstacle(const World& world, const FrenetRoad& road, float s, Rules& rules) {
  constexpr float kStepAside = 15, kPullingIn = 30;  // m
  const int ego = world.ego;
  if (world.users.commanded_offset[ego] == 0) return;
  if (const auto pass = is_passing(world, ego) ? plan_pass(world, ego) : std::nullopt) {
    const float smoothing =
        road.slice(road.abreast() + kGuideDistance + world.users.speed[ego]).smoothing;
    rules.shift = offset_kept(world, ego) - smoothing;
    rules.shift_length = max(pass->row_length, pass->is_of_moving ? pass->length - kPullingIn : 0);
  } else if (is_line_taken(world, road, s, 2 * kStepAside)) {
    rules.shift = offset_kept(world, ego);
    rules.shift_length = kStepAside;
  }
}

float way_past_parked_cars(const World& world) {
  const Corridor corridor(world, world.ego,
                          lane_of_route(world, world.users.place(world.ego)).place, kBody);
  float way = 0;
  for (int skipped = 0; skipped < kLongestRow; ++skipped) {
    const Neighbour next = corridor.leader(skipped, kLookout);
    if (!next) break;
    if (stays_put(world, next.slot)) way = next.gap + 3 * kDefaultCar.length;
  }
  return way;
}

// Whether another vehicle is expected to drive into a conflict, or is in it. Those who stand are
// minded by their bodies alone.
bool is_coming(const World& world, const Meeting& with) {
  constexpr float kOverspeed = 1.25f;  // times the speed that suits a branch
  const RoadUsers& users = world.users;
  constexpr float kBraking = 2.3f, kSettingOff = 1.5f;  // m/s^2, s
  const float speed = users.speed[with.other], acceleration = users.acceleration[with.other];
  const bool speeds_up = acceleration > 0.2f;
  if (speed < kFullStop && !speeds_up) return false;
  if (with.kind == ConflictKind::kFork) return with.its_entry <= 0 && speed > kStandstill;
  if (with.its_entry <= 0) return true;
  const auto [branch, s] = with.its_place;
  if (!with.is_certain &&
      speed > kOverspeed * speed_before(world.map->lane(branch).start_speed, -s))
    return false;
  // One who slows down before a fork is taken to turn, if it is slow enough for that.
  const bool may_turn = with.is_certain || acceleration < -0.3f;
  const float committed = square(speed) / (2 * max(kBraking, -acceleration)) +
                          (speeds_up ? kSettingOff * speed + 1 : 0);
  return with.gives_way || with.presses_on || (may_turn && with.its_entry < committed);
}

// One who had the right of way at a conflict that the ego has entered keeps it at the next.
void carry_priority_on(std::vector<Meeting>& meetings) {
  for (Meeting& with : meetings) {
    const auto had_priority = [&](const Meeting& before) {
      return before.other == with.other && before.kind == with.kind && before.gives_way &&
             before.own_entry < 0;
    };
    with.gives_way |= with.is_certain && std::ranges::any_of(meetings, had_priority);
  }
}

void find_junctions(World& world, const FrenetRoad& road, float s, Rules& rules) {
  const RoadUsers& users = world.users;
  Meetings found = find_meetings(world, world.ego);
  carry_priority_on(found.all);
  const float way_to_halt = Restraint(world, world.ego).way_to_halt();
  std::erase_if(found.all, [&](const Meeting& with) {
    const bool is_in_line = users.lane[with.other] == users.lane[world.ego];
    // With the right of way, it makes no emergency stop for one who may not even turn its way.
    const bool is_mere_chance = !with.gives_way && !with.is_certain &&
                                with.kind != ConflictKind::kFork &&
                                way_to_halt > with.own_entry + kLeeway;
    return is_in_line || is_mere_chance || !is_coming(world, with);
  });
  std::ranges::stable_sort(found.all, {}, &Meeting::own_entry);
  found.all.resize(min(found.all.size(), kMostMeetings));
  rules.meetings = std::move(found.all);
  rules.zones = std::move(found.zones);

  std::vector<float>& places = rules.waiting_places;
  for (const ConflictZone& zone : rules.zones) places.push_back(zone.entry - kShortOfLine);
  for (const Meeting& with : rules.meetings) {
    rules.edges.push_back(way_to_edge(world, road, s, with));
    if (with.kind != ConflictKind::kFork) places.push_back(with.own_entry - kShortOfLine);
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
}

}  // namespace

float chance_of_coming(const World& world, const Meeting& with) {
  constexpr float kUnlikely = 0.05f;
  const float branch_speed = world.map->lane(with.its_place.lane).start_speed;
  return with.is_certain || branch_speed > world.users.speed[with.other] ? 1 : kUnlikely;
}

Rules read_rules(World& world, const Command& command, const Style& style, const FrenetRoad& road,
                 const NearStation& start) {
  Rules rules;

  rules.stop = way_to_people(world, road, start);
  rules.obstructed = way_past_parked_cars(world);
  if (!world.is_network()) return rules;
  settle_right_of_way(world, command, style);
  rules.stop = min(rules.stop, way_to_lines(world));
  find_line_past_obstacle(world, road, start.along, rules);
  find_junctions(world, road, start.along, rules);
  return rules;
}

}  // namespace lanewise
