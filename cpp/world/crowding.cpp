#include "world/crowding.hpp"

#include "world/world.hpp"

namespace lanewise {

LANEWISE_VECTORISED bool is_anyone_crowded(const RoadUsers& users) {
  constexpr float kMargin = 0.05f;  // m; more than any rounding
  alignas(32) float west[kMostRoadUsers], east[kMostRoadUsers];
  alignas(32) float south[kMostRoadUsers], north[kMostRoadUsers];
  const int used = users.used;
  for_each_slot(used, [&](int slot) {
    const Box box = users.box(slot);
    const float cos = std::abs(box.direction.x), sin = std::abs(box.direction.y);
    const float reach_x = box.half_length * cos + box.half_width * sin + kMargin;
    const float reach_y = box.half_length * sin + box.half_width * cos + kMargin;
    west[slot] = box.center.x - reach_x + (users.present(slot) ? 0 : kInfinity);
    east[slot] = box.center.x + reach_x;
    south[slot] = box.center.y - reach_y;
    north[slot] = box.center.y + reach_y;
  });

  // Each overlaps itself, so it is enough to count.
  int tested = 0, overlaps[kVectorWidth] = {};
  for_each_flagged(users.may_collide, used, [&](int slot) {
    ++tested;
    const Bounds own{{west[slot], south[slot]}, {east[slot], north[slot]}};
    int first = 0;
    do {
      for_each_slot(kVectorWidth, [&](int k) {
        overlaps[k] += (west[first + k] <= own.high.x) & (own.low.x <= east[first + k]) &
                       (south[first + k] <= own.high.y) & (own.low.y <= north[first + k]);
      });
    } while ((first += kVectorWidth) < used);
  });
  int total = 0;
  for (int count : overlaps) total += count;
  return total != tested;
}

}  // namespace lanewise
