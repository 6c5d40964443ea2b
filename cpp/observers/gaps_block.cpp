// The gaps in the adjacent lanes beyond the one that is alongside, so that a better one can be
// waited for.
#include "observers/observer.hpp"

namespace lanewise {

namespace {

float length_of(const RoadUsers& users, int slot) { return users.nose[slot] + users.tail[slot]; }

float gap_before_leader(const RoadUsers& users, const Corridor& corridor) {
  const Neighbour first = corridor.leader();
  return first ? corridor.leader(1).gap - first.gap - length_of(users, first.slot) : kInfinity;
}

void write_gaps_behind(const World& world, const Corridor& corridor, FeatureWriter& out) {
  constexpr float kRoomAtRest = 12, kHeadway = 1.5f;  // m, s; a gap that is easily taken
  constexpr int kLongestRow = 8;
  const RoadUsers& users = world.users;
  float first_gap = kInfinity, row = 0;
  Neighbour last = corridor.follower();
  for (int count = 0; last && count < kLongestRow; ++count) {
    row += last.gap + length_of(users, last.slot);
    last = Corridor(world, last.slot, users.place(world.order[last.rank].index), kBody).follower();
    if (count == 0) first_gap = last.gap;
    if (last && last.gap > kRoomAtRest + kHeadway * users.speed[last.slot]) break;
  }
  out.ranged(first_gap, kDistanceScale);
  out.ranged(row, kLongDistanceScale);
}

void write_gaps(const View& view, FeatureWriter& out) {
  const auto& [world, slot, command] = view;
  for (int side : {kLeft, kRight}) {
    const Place place = world.map->beside(world.users.place(slot), side).place;
    if (!place) {
      out.zeros(3);
      continue;
    }
    const Corridor corridor(world, slot, place, kVisible);
    out.ranged(gap_before_leader(world.users, corridor), kDistanceScale);
    write_gaps_behind(world, corridor, out);
  }
}

const Registered<BlockFactory> kGapsBlock("gaps", [](const Options&) {
  Block block{write_gaps};
  for (const char* side : {"left", "right"})
    block.name(side, {"gap_ahead", "gap_behind", "row_behind"});
  return block;
});

}  // namespace

}  // namespace lanewise
