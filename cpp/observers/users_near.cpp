#include "observers/users_near.hpp"

namespace lanewise {

LANEWISE_VECTORISED std::uint64_t flag_users_near(const RoadUsers& users, Box area, int first) {
  const int count = min(users.slots - first, 64);
  const float x = area.center.x, y = area.center.y, cos = area.direction.x, sin = area.direction.y;
  const float half_length = area.half_length, half_width = area.half_width;
  std::int32_t is_near[64];
  for_each_slot(count, [&](int k) {
    const int slot = first + k;
    const float east = users.x[slot] - x, north = users.y[slot] - y;
    const float length = max(users.nose[slot], users.tail[slot]), width = users.half_width[slot];
    const float askew = std::abs(cos * users.sin_heading[slot] - sin * users.cos_heading[slot]);
    is_near[k] = users.present(slot) &
                 (std::abs(cos * east + sin * north) < half_length + length + width) &
                 (std::abs(cos * north - sin * east) < half_width + askew * length + width);
  });
  std::uint64_t bits = 0;
  for (int k = 0; k < count; k += kVectorWidth) bits |= nonzero_bits(is_near + k) << k;
  return bits;
}

}  // namespace lanewise
