// Traffic by lane: two leaders and a follower in each of three lanes, and who is about to cross.
#include "observers/observer.hpp"
#include "world/corridor.hpp"

namespace lanewise {

namespace {

constexpr int kCrossings = 2;
constexpr float kCrossingRange = 80;  // m from either vehicle to the conflict point
constexpr float kConflictZone = 5;    // m past that point in which a vehicle still matters

// `ahead` is 1 for a leader and -1 for a follower.
void write_neighbour(const View& view, Neighbour neighbour, float ahead, FeatureWriter& out) {
  out.flag(static_cast<bool>(neighbour));
  out.squashed(neighbour.gap, 15);
  if (!neighbour) return out.zeros(4);
  const RoadUsers& users = view.world.users;
  const int other = neighbour.slot;
  const float faster = users.speed[other] * users.cos_error[other] -
                       users.speed[view.slot] * users.cos_error[view.slot];
  float offset = users.offset[other];
  if (view.world.order[neighbour.rank].is_side()) {
    offset -= view.world.map->beside(users.place(other), users.side[other]).offset;
  }
  out.squashed(faster, 8);
  // The same as max(-ahead * faster, 0), which would compile to a branch that is hard to predict.
  const float closing = 0.5f * (std::abs(faster) - ahead * faster);
  out.squashed(square(closing) / (2 * max(neighbour.gap, 0.1f)), 3);
  out.scaled(offset, 4);
  out.scaled(users.speed[other] * users.sin_error[other], 3);
}

// The vehicles that will next pass the nearest conflict points, whichever way they then turn.
void write_crossings(const View& view, FeatureWriter& out) {
  const World& world = view.world;
  const RoadUsers& users = world.users;
  int written = 0, last_written = kNone;
  if (!world.map->is_network()) return out.zeros(4 * kCrossings);
  Place from = users.place(view.slot);
  for (int searched = 0;
       from && written < kCrossings && -from.s < kCrossingRange && searched < kMostLanesSearched;
       ++searched) {
    const Lane& lane = world.map->lane(from.lane);
    for (const Conflict& conflict : lane.conflicts) {
      const float own_distance = conflict.s - from.s;
      if (written == kCrossings || conflict.kind == ConflictKind::kFork ||
          own_distance < -kConflictZone || own_distance > kCrossingRange) {
        continue;
      }
      const Place cleared{conflict.other_lane, conflict.other_s + kConflictZone};
      const Neighbour next = Corridor(world, view.slot, cleared, kVisible)
                                 .follower(kCrossingRange + 2 * kConflictZone);
      const float distance = next.gap + users.tail[view.slot] - kConflictZone;  // from its nose
      if (distance > kCrossingRange || next.slot == last_written ||
          users.lane[next.slot] == users.lane[view.slot]) {
        continue;
      }
      out.flag(true);
      out.squashed(own_distance - users.nose[view.slot], 15);
      out.squashed(distance, 15);
      out.scaled(users.speed[next.slot], kTopSpeed);
      last_written = next.slot;
      ++written;
    }
    from = {world.successor(view.slot, from.lane), from.s - lane.length};
  }
  out.zeros(4 * (kCrossings - written));
}

void write_lane_traffic(const View& view, FeatureWriter& out) {
  const Place own = view.world.users.place(view.slot);
  for (Place place :
       {own, view.world.map->beside(own, kLeft).place, view.world.map->beside(own, kRight).place}) {
    Neighbour leader, second_leader, follower;
    if (place) {
      const Corridor corridor(view.world, view.slot, place, kVisible);
      leader = corridor.leader();
      if (leader) second_leader = corridor.leader(1);
      follower = corridor.follower();
    }
    write_neighbour(view, leader, 1, out);
    write_neighbour(view, second_leader, 1, out);
    write_neighbour(view, follower, -1, out);
  }
}

const Registered<BlockFactory> kLaneTrafficBlock("lane_traffic", [](const Options&) {
  Block block{write_lane_traffic};
  for (std::string lane : {"lane", "left_lane", "right_lane"}) {
    for (const char* who : {".leader", ".second_leader", ".follower"}) {
      block.name(lane + who,
                 {"present", "gap", "relative_speed", "braking_needed", "offset", "lateral_speed"});
    }
  }
  return block;
});

const Registered<BlockFactory> kCrossingsBlock("crossings", [](const Options&) {
  Block block{write_crossings};
  for (int k = 0; k < kCrossings; ++k) {
    block.name("crossing_" + std::to_string(k), {"present", "own_distance", "distance", "speed"});
  }
  return block;
});

}  // namespace

}  // namespace lanewise
