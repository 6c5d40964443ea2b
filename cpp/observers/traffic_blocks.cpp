// What the observer `scene` tells of the traffic along the road: ahead, behind and beside.
#include "observers/observer.hpp"
#include "observers/setting_off.hpp"
#include "observers/shortlist.hpp"
#include "observers/users_near.hpp"

namespace lanewise {

namespace {

constexpr float kAlong = 0.7f;  // the cosine from which a road user goes the vehicle's way
constexpr std::initializer_list<const char*> kOtherFeatures = {
    "gap", "relative_speed", "braking_needed", "offset", "lateral_speed"};

// A road user in the coordinates of a lane.
struct Other {
  int slot = kNone;
  float gap = kInfinity;  // m bumper to bumper; negative when alongside
  float offset = 0;       // m from the centre line
  Vector direction = {};  // in the lane's frame
  float speed = 0;
  float length = 0, width = 0;  // m that it takes up along the lane and across it
};

// `ahead` is 1 for a leader and -1 for a follower.
void write_closing(const View& view, const Other& other, float ahead, FeatureWriter& out) {
  out.ranged(other.gap, kDistanceScale);
  if (other.slot == kNone) return out.zeros(2);
  const float faster = other.speed * other.direction.x - view.world.users.lane_speed[view.slot];
  out.ranged(faster, kSpeedDifferenceScale);
  out.ranged(braking_needed(-ahead * faster, other.gap), kAccelerationScale);
}

void write_other(const View& view, const Other& other, float ahead, FeatureWriter& out) {
  write_closing(view, other, ahead, out);
  out.ranged(other.offset, kOffsetScale);
  out.ranged(other.speed * other.direction.y, kLateralSpeedScale);
}

// Whatever is on the route or comes towards it, each sorted by gap.
class TrafficAhead {
 public:
  explicit TrafficAhead(const RouteView& view);

  Shortlist<Other, 8> leaders;  // in the way of a vehicle on the centre line
  Shortlist<Other, 1> in_way;   // at the present offset, the commanded one, or between them
  Shortlist<Other, 1> oncoming, standing;  // facing the vehicle, in its lane or the next

 private:
  static constexpr float kMargin = 0.15f, kTwoWheelerMargin = 1;  // m beside the own body
  static constexpr float kPassingWidth = 2.3f;  // m beyond the lane that a pass takes
  static constexpr float kDriftTime = 1;        // s over which a cut-in is foreseen

  float margin_for(int other) const {
    const Kind kind = users_.kind[other];
    return kind == Kind::kBicycle || kind == Kind::kMotorcycle ? kTwoWheelerMargin : kMargin;
  }
  void consider(int slot, const Box& body, const RoutePosition& position);
  bool obstructs(const Other& other, Range offsets, float half_width) const;

  const Map& map_;
  const RoadUsers& users_;
  int slot_;
  Range offsets_;
};

TrafficAhead::TrafficAhead(const RouteView& view)
    : map_(*view.world.map), users_(view.world.users), slot_(view.slot) {
  const float offset = users_.offset[slot_];
  offsets_ = {min(offset, view.command.offset), max(offset, view.command.offset)};
  const float own_reach = users_.half_width[slot_] + max(-offsets_.low, offsets_.high);
  const float passing_reach = users_.lane_half_width[slot_] + kPassingWidth;
  const Route& route = view.route();
  const float widest = max(own_reach + kTwoWheelerMargin + Route::kMostDrift, passing_reach);
  const Box area = route.hull(widest);
  const auto is_near = [&](int other) { return may_reach_into(area, users_, other); };
  for_each_user_if(users_, slot_, is_near, [&](int other) {
    const Box body = users_.box(other);
    const float reach = own_reach + margin_for(other);
    const Route::Reach within{reach, max(reach, passing_reach), kDriftTime * users_.speed[other]};
    for (const RoutePosition& position : route.positions_of(body, within))
      consider(other, body, position);
  });
}

void TrafficAhead::consider(int slot, const Box& body, const RoutePosition& position) {
  constexpr float kMoving = 1;  // m/s
  if (map_.are_separated(position.place, users_.place(slot))) return;
  const float half_length = body.reach(position.tangent);
  const float half_width = body.reach(left_of(position.tangent));
  const Other other{slot,
                    position.distance - half_length - users_.nose[slot_],
                    position.offset,
                    in_frame(position.tangent, body.direction),
                    users_.speed[slot],
                    2 * half_length,
                    2 * half_width};
  if (other.direction.x < -kAlong && users_.kind[slot] != Kind::kPedestrian &&
      position.distance + half_length > -users_.tail[slot_] &&
      std::abs(other.offset) - half_width < users_.lane_half_width[slot_] + kPassingWidth) {
    (other.speed > kMoving ? oncoming : standing).offer(other.gap, other);
  }

  // As in the lane order, the rear axles tell a leader from a follower.
  if (position.distance < (body.half_length - users_.tail[slot]) * max(other.direction.x, 0.0f))
    return;
  // A cyclist who has a lane of its own is not in the way.
  const float spare = map_.station(position.place).half_width - users_.half_width[slot_];
  const float needed = users_.half_width[slot_] + clamp(spare, kMargin, margin_for(slot));
  if (obstructs(other, {0, 0}, needed)) leaders.offer(other.gap, other);
  if (obstructs(other, offsets_, needed)) in_way.offer(other.gap, other);
}

bool TrafficAhead::obstructs(const Other& other, Range offsets, float half_width) const {
  constexpr float kSpareTime = 2;  // s
  const float lateral_speed = other.speed * other.direction.y;
  const auto overlaps = [&](float shift) {
    const float offset = other.offset + shift;
    return max(offsets.low - offset, offset - offsets.high) < half_width + other.width / 2;
  };
  if (other.direction.x > kAlong) {
    return overlaps(0) ||
           overlaps(clamp(kDriftTime * lateral_speed, -Route::kMostDrift, Route::kMostDrift));
  }
  if (other.direction.x < -kAlong) return overlaps(0);
  // One who crosses far ahead will be long gone.
  const float arrival = other.gap / max(users_.speed[slot_], 5.0f);
  return overlaps(0) && overlaps(max(arrival - kSpareTime, 0.0f) * lateral_speed);
}

// Metres from the own front to that of the last leader in a row with no room to pull in.
float row_length(const TrafficAhead& traffic) {
  constexpr float kPullInRoom = 18;  // m
  float end = traffic.leaders[0].gap;
  for (const Other& each : traffic.leaders) {
    if (each.gap < end + kPullInRoom) end = max(end, each.gap + each.length);
  }
  return end;
}

// The seconds to spare to the oncoming traffic, if it set off now to pass a row that stands still.
float passing_margin(SettingOff own, float row_end, const Other& oncoming, const Other& standing) {
  constexpr float kPullingIn = 15;  // m
  const float back = row_end + kPullingIn;
  if (row_end == kInfinity) return kInfinity;
  if (standing.gap < back) return -kInfinity;
  if (oncoming.slot == kNone) return kInfinity;
  return (oncoming.gap - back) / oncoming.speed - own.time_to(back);
}

// The metres to spare beyond a junction, if those who have entered it coast to a stop and queue.
float room_beyond(const TrafficAhead& traffic, Stretch junction) {
  constexpr float kCoasting = 1, kQueueGap = 2;  // m/s^2, m
  float room = kInfinity, queue = 0;
  for (const Other& each : traffic.leaders) {
    if (each.direction.x < kAlong) continue;
    if (each.gap > junction.entry)
      room = min(room, each.gap + square(each.speed) / (2 * kCoasting) - queue - junction.exit);
    queue += each.length + kQueueGap;
  }
  return room;
}

LANEWISE_VECTORISED void write_ahead(const RouteView& view, FeatureWriter& out) {
  const RoadUsers& users = view.world.users;
  const TrafficAhead traffic(view);
  const Other in_way = traffic.in_way[0], leader = traffic.leaders[0];
  write_other(view, in_way, 1, out);
  out.ranged(in_way.gap / max(users.speed[view.slot], 1.0f), kTimeScale);
  write_other(view, leader, 1, out);
  out.ranged(leader.length, kSizeScale);
  out.ranged(leader.width, kSizeScale);
  out.scaled(leader.slot == kNone ? 0 : vulnerability(users.kind[leader.slot]), 1);
  out.flag(leader.slot != kNone && users.control[leader.slot] == Control::kParked);
  const float row_end = row_length(traffic);
  out.ranged(row_end, kDistanceScale);
  write_other(view, traffic.leaders[1], 1, out);

  const Other oncoming = traffic.oncoming[0], standing = traffic.standing[0];
  out.ranged(oncoming.gap, kDistanceScale);
  out.ranged(oncoming.offset, kOffsetScale);
  out.ranged(oncoming.speed, kSpeedScale);
  const SettingOff own{users.speed[view.slot], users.speed_limit[view.slot]};
  out.ranged(passing_margin(own, row_end, oncoming, standing), kTimeScale);
  out.ranged(standing.gap, kDistanceScale);
  out.ranged(standing.offset, kOffsetScale);

  const Stretch junction = view.route().next_junction();
  out.ranged(max(junction.entry, 0.0f), kDistanceScale);
  out.ranged(junction.exit, kDistanceScale);
  out.ranged(room_beyond(traffic, junction), {10, 30});
}

const Registered<BlockFactory> kAheadBlock("ahead", [](const Options&) -> Block {
  return Block{write_ahead}
      .name("in_way", kOtherFeatures)
      .name("in_way", {"headway"})
      .name("leader", kOtherFeatures)
      .name("leader", {"length", "width", "kind", "parked", "row_end"})
      .name("second_leader", kOtherFeatures)
      .name("oncoming", {"gap", "offset", "speed", "margin"})
      .name("oncoming_standing", {"gap", "offset"})
      .name("junction", {"entry", "exit", "room_beyond"});
});

Other in_its_lane(const World& world, Neighbour neighbour) {
  if (!neighbour) return {};
  const RoadUsers& users = world.users;
  const int slot = neighbour.slot;
  float offset = users.offset[slot];
  if (world.order[neighbour.rank].is_side())
    offset -= world.map->beside(users.place(slot), users.side[slot]).offset;
  return {slot,
          neighbour.gap,
          offset,
          {users.cos_error[slot], users.sin_error[slot]},
          users.speed[slot]};
}

void write_neighbours(const View& view, FeatureWriter& out) {
  const auto& [world, slot, command] = view;
  write_closing(view, in_its_lane(world, Corridor(world, slot, kVisible).follower()), -1, out);
  for (int side : {kLeft, kRight}) {
    Neighbour leader, follower;
    if (const Place place = world.map->beside(world.users.place(slot), side).place) {
      const Corridor corridor(world, slot, place, kVisible);
      leader = corridor.leader();
      follower = corridor.follower();
    }
    write_other(view, in_its_lane(world, leader), 1, out);
    write_other(view, in_its_lane(world, follower), -1, out);
  }
}

const Registered<BlockFactory> kNeighboursBlock("neighbours", [](const Options&) {
  Block block{write_neighbours};
  block.name("follower", {"gap", "relative_speed", "braking_needed"});
  for (const char* who : {"left.leader", "left.follower", "right.leader", "right.follower"})
    block.name(who, kOtherFeatures);
  return block;
});

}  // namespace

}  // namespace lanewise
