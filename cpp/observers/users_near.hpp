// Finding the few road users that an observer has to look at closely.
#pragma once

#include <bit>
#include <cstdint>

#include "world/road_users.hpp"

namespace lanewise {

// Whether a road user's body may reach into an area. It errs only towards yes.
inline bool may_reach_into(const Box& area, const RoadUsers& users, int slot) {
  const Vector axle = in_frame(area.direction, users.position(slot) - area.center);
  const float length = max(users.nose[slot], users.tail[slot]), width = users.half_width[slot];
  const float askew = std::abs(cross(area.direction, users.direction(slot)));
  return (std::abs(axle.x) < area.half_length + length + width) &
         (std::abs(axle.y) < area.half_width + askew * length + width);
}

// Calls visit(slot) for the road users but `viewer` that pass test(slot). The test runs in a vector
// loop, so it must have no branch, and the caller has to be LANEWISE_VECTORISED.
template <class Test, class Visit>
inline void for_each_user_if(const RoadUsers& users, int viewer, Test test, Visit visit) {
  for (int first = 0; first < users.slots; first += 64) {
    const int count = min(users.slots - first, 64);
    std::int32_t passes[64];
    for_each_slot(count, [&](int k) { passes[k] = users.present(first + k) & test(first + k); });
    std::uint64_t found = 0;
    for (int k = 0; k < count; k += kVectorWidth) found |= nonzero_bits(passes + k) << k;
    for (; found != 0; found &= found - 1) {
      if (const int slot = first + std::countr_zero(found); slot != viewer) visit(slot);
    }
  }
}

}  // namespace lanewise
