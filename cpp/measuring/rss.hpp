// The safe distances of Responsibility-Sensitive Safety (Shalev-Shwartz, Shammah and Shashua,
// 2017).
#pragma once

#include "world/world.hpp"

namespace lanewise {

// In s, m/s^2 and m. Brakings are positive.
struct Rss {
  float response_time, others_response_time;
  float max_acceleration, min_braking, max_braking, min_correct_braking;
  float lateral_acceleration, lateral_braking, lateral_margin;
};

// Whether some vehicle is too near the ego both along and across the ego's lanes. The distances
// are not defined for a vehicle that is more than 45 degrees askew of those, so it does not count.
bool violates(const World& world, int ego, const Rss& rss);

}  // namespace lanewise
