#include "simulation/occlusion.hpp"

#include <algorithm>

namespace lanewise {

namespace {

// The broad phase: flags those that may lie across a line of sight.
LANEWISE_VECTORISED void flag_blocking(RoadUsers& users, Segment sight) {
  const Vector along = unit(sight.to - sight.from);
  const float length = norm(sight.to - sight.from);
  for_each_slot(users.used, [&](int slot) {
    const Vector axle = in_frame(along, users.position(slot) - sight.from);
    const float reach = max(users.nose[slot], users.tail[slot]) + users.half_width[slot];
    users.scratch[slot] = users.present(slot) & (std::abs(axle.y) < reach) & (axle.x > -reach) &
                          (axle.x < length + reach);
  });
}

bool is_hidden(World& world, int viewer, int slot) {
  RoadUsers& users = world.users;
  const Vector eye = users.box(viewer).center;
  const Box body = users.box(slot);
  const auto is_blocked = [&](Vector point) {
    bool blocked = false;
    flag_blocking(users, {eye, point});
    for_each_flagged(users.scratch, users.used, [&](int other) {
      blocked = blocked || (other != viewer && other != slot && users.kind[other] <= Kind::kBus &&
                            overlap(users.box(other), Segment{eye, point}) &&
                            world.on_one_level(viewer, other));
    });
    return blocked;
  };
  return std::ranges::all_of(std::array{body.center, body.corner(1, 1), body.corner(1, -1),
                                        body.corner(-1, 1), body.corner(-1, -1)},
                             is_blocked);
}

}  // namespace

void remove_hidden(World& copy, int viewer) {
  // A hidden vehicle hides others too, so none is removed until all are known.
  std::vector<int> hidden;
  for (int slot = 0; slot < copy.users.used; ++slot) {
    if (slot != viewer && copy.users.present(slot) && is_hidden(copy, viewer, slot))
      hidden.push_back(slot);
  }
  for (int slot : hidden) copy.users.remove(slot);
}

}  // namespace lanewise
