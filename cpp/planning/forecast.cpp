#include "planning/forecast.hpp"

#include <algorithm>

#include "driving/pass_planning.hpp"
#include "driving/perception.hpp"
#include "planning/footprint.hpp"

namespace lanewise {

namespace {

constexpr std::size_t kMostMoving = 64;  // as many as a set has bits
constexpr float kAlong = 0.7f;           // cosine

// The slots of the others, from the one that is nearest to a point ahead of the ego on.
std::vector<int> others_by_distance(const World& world) {
  constexpr float kLead = 2;  // s
  const RoadUsers& users = world.users;
  const Vector focus = users.position(world.ego) + kLead * users.velocity(world.ego);
  std::vector<std::pair<float, int>> ranked;
  for (int slot = 0; slot < users.slots; ++slot) {
    if (slot != world.ego && users.present(slot))
      ranked.emplace_back(norm(users.position(slot) - focus), slot);
  }
  std::ranges::sort(ranked);
  std::vector<int> slots;
  for (const auto& each : ranked) slots.push_back(each.second);
  return slots;
}

// What a vehicle will slow down for: its leader, and a line or the end of its lane.
struct Hindrance {
  Neighbour leader;
  float way = kInfinity;  // m
};

Hindrance hindrance_of(const World& world, int slot) {
  const RoadUsers& users = world.users;
  if (!users.tracks_lane(slot)) return {};
  const Place own = users.place(slot);
  const Place beside = world.map->shifted(own, users.lane_shift[slot]).place;
  const Place place = beside ? beside : own;
  Hindrance found{Corridor(world, slot, place, kBody).leader(0, following_range(users, slot)),
                  world.map->room(place) - users.nose[slot]};
  if (const int leader = found.leader.slot; leader != kNone) {
    const bool passes = users.lane_shift[slot] == 0 && users.lane[leader] == own.lane &&
                        std::abs(users.offset[leader] - users.offset[slot]) >
                            0.5f * (users.half_width[leader] + users.half_width[slot]);
    if (leader == world.ego || passes) found.leader = {};
  }
  if (world.is_network()) found.way = min(found.way, world.junctions.closed_at[slot]);
  return found;
}

// No more braking than it takes to keep a short distance: the driver's own wishes are unknown.
float acceleration_behind(float speed, Obstacle ahead) {
  constexpr float kEasy = 1, kHeadway = 0.5f;  // m/s^2, s
  const float closing = max(speed - ahead.speed, 0.0f);
  const float needed = square(closing) / (2 * max(ahead.gap - 1 - kHeadway * ahead.speed, 0.3f));
  return needed > kEasy ? -min(needed, kMaxBraking) : kInfinity;
}

// The offset in its lane at which a vehicle's move sideways will end.
float final_offset(const World& world, int slot) {
  constexpr float kNoticeable = 0.2f;  // m/s
  const RoadUsers& users = world.users;
  if (users.lane_shift[slot] != 0)
    return world.map->nearest_shift(users.place(slot), users.lane_shift[slot]).second;
  const float outwards =
      std::copysign(users.speed[slot], users.offset[slot]) * users.sin_error[slot];
  return outwards < -kNoticeable ? 0 : users.offset[slot];
}

// A body in Frenet coordinates.
Occupant occupant_for(const World& world, int slot, const Box& box) {
  const Kind kind = world.users.kind[slot];
  const bool is_exposed = kind == Kind::kBicycle || kind == Kind::kPedestrian;
  return {.box = box,
          .reach = {box.reach({1, 0}), box.reach({0, 1})},
          .speed = 0,
          .braking = 0,
          .margin = is_exposed                         ? 0.5f
                    : world.users.speed[slot] < kCrawl ? 0.12f
                                                       : 0.25f,
          .stays_put = false,
          .bit = 0};
}

}  // namespace

Forecast::Forecast(const World& world, const FrenetRoad& road, float s, int steps)
    : numbers_(world.users.slots, kNone), occupants_(steps + 1) {
  const RoadUsers& users = world.users;
  const std::vector<int> others = others_by_distance(world);
  for (auto& each : occupants_) each.reserve(min(others.size(), kMostMoving));
  for (int slot : others) {
    const bool stands = users.speed[slot] < kFullStop && users.acceleration[slot] <= 0.2f;
    if (stands || users.kind[slot] == Kind::kPedestrian) {
      add_standing(world, road, s, slot);
    } else if (moving_.size() < kMostMoving) {
      numbers_[slot] = static_cast<int>(moving_.size());
      moving_.push_back(slot);
    }
  }
  roll_forward(world);
  for (int slot : moving_) {
    // One who creeps across the road or through a tight bend is in the way for a good while.
    const bool creeps = users.speed[slot] < kCrawl && world.is_network() &&
                        world.map->distance_to_conflict(users.place(slot), 1) == 0;
    creeps ? add_standing(world, road, s, slot) : add_moving(world, road, slot);
  }
}

// Each goes on with its present acceleration, which fades, and brakes for what is in its way.
void Forecast::roll_forward(const World& world) {
  constexpr float kFading = 0.92f;  // for each step
  const RoadUsers& users = world.users;
  const std::size_t count = moving_.size();
  std::vector<Hindrance> hindrances;
  progress_.reserve(count * occupants_.size());
  for (int slot : moving_) {
    hindrances.push_back(hindrance_of(world, slot));
    progress_.push_back({0, users.speed[slot], 0, users.speed[slot]});
  }
  float share = 1;
  for (int step = 0; step + 1 < std::ssize(occupants_); ++step, share *= kFading) {
    for (std::size_t k = 0; k < count; ++k) {
      const int slot = moving_[k];
      const auto [leader, way] = hindrances[k];
      const Progress own = progress(step, slot);
      const float free = share * users.acceleration[slot];
      float acceleration = min(free, acceleration_behind(own.speed, {way - own.distance}));
      if (leader) {
        const Progress its = bit_of(leader.slot) ? progress(step, leader.slot) : Progress{};
        const Obstacle ahead{leader.gap + its.distance - own.distance, its.speed};
        acceleration = min(acceleration, acceleration_behind(own.speed, ahead));
      }
      const float top = users.speed_limit[slot];
      const auto expected = travel(own.speed, acceleration, kPlanningStep, top);
      const auto most = travel(own.speed_at_most, max(free, 0.0f), kPlanningStep, top);
      progress_.push_back({own.distance + expected.distance, expected.speed,
                           own.at_most + most.distance, most.speed});
    }
  }
}

void Forecast::add_standing(const World& world, const FrenetRoad& road, float s, int slot) {
  const RoadUsers& users = world.users;
  const std::optional<Box> box = footprint(road, users.body(world.ego), s, users.box(slot));
  if (!box || world.map->are_separated(users.place(slot), road.slice(box->center.x).place)) return;
  Occupant occupant = occupant_for(world, slot, *box);
  occupant.stays_put = stays_put(world, slot);
  for (auto& each : occupants_) each.push_back(occupant);
}

// It counts while it is on the road. Those who come onto it through a junction are left to the
// meetings, and those who come the other way count only if one of the two is over the centre line.
void Forecast::add_moving(const World& world, const FrenetRoad& road, int slot) {
  constexpr float kVerge = 1.5f, kPassingTime = 3;  // m, s
  const RoadUsers& users = world.users;
  const Map& map = *world.map;
  const Box body = users.box(slot);
  const bool keeps_lanes = users.tracks_lane(slot);
  const auto is_on_road = [&](const NearStation& at) {
    const Slice& slice = road.slice(at.along);
    return at.along >= 0 && at.along <= road.length() && at.offset > slice.right_edge - kVerge &&
           at.offset < slice.left_edge + kVerge;
  };
  NearStation at = road.project(body.center);
  const float alignment = dot(at.tangent, body.direction);
  float way = kInfinity;  // m for which it counts
  if (keeps_lanes && world.is_network() && !(is_on_road(at) && alignment > kAlong)) {
    const bool may_meet = users.commanded_offset[world.ego] != 0 ||
                          is_over_centre_line(world, world.ego) || is_over_centre_line(world, slot);
    if (alignment < -kAlong && !may_meet) return;
    way = map.distance_to_conflict(users.place(slot), kSightRange, false);
    // One who is passing will be back in its lane before long.
    if (alignment < -kAlong && is_over_centre_line(world, slot))
      way = min(way, 1 + kPassingTime * users.speed[slot]);
  }

  const float move = final_offset(world, slot) - users.offset[slot];
  const float sideways = max(users.speed[slot] * std::abs(users.sin_error[slot]), 1.0f);  // m/s
  const float to_center = 0.5f * (users.nose[slot] - users.tail[slot]);
  const int steps = static_cast<int>(occupants_.size()) - 1;
  for (int step = 0; step <= steps && progress(step, slot).distance < way; ++step) {
    const Progress& now = progress(step, slot);
    Box box = body;
    Place place = users.place(slot);
    if (!keeps_lanes) {
      box.center = body.center + now.distance * body.direction;
    } else if (step > 0) {
      const float most = min(sideways * kPlanningStep * static_cast<float>(step), now.distance / 2);
      // Its body is ahead of its axle in the move sideways.
      const float moved = clamp(move, -most, most);
      const float lead = move == 0 ? 0 : (1 - moved / move) * to_center * users.sin_error[slot];
      place = place_along(world, slot, place, now.distance + to_center);
      const Map::Pose pose = map.pose(place, users.offset[slot] + moved + lead);
      box.center = pose.point;
      box.direction = pose.tangent;
    }
    at = road.project_from(at.along + alignment * now.speed * kPlanningStep, box.center);
    if (!is_on_road(at) || map.are_separated(place, road.slice(at.along).place)) continue;
    Occupant occupant = occupant_for(world, slot,
                                     {{at.along, at.offset},
                                      in_frame(at.tangent, box.direction),
                                      box.half_length,
                                      box.half_width});
    occupant.speed = now.speed;
    if (step < steps)
      occupant.braking = (now.speed - progress(step + 1, slot).speed) / kPlanningStep;
    occupant.bit = bit_of(slot);
    occupants_[step].push_back(occupant);
  }
}

}  // namespace lanewise
