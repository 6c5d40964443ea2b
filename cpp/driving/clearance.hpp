// How far a vehicle can go before its body touches another.
#pragma once

#include <span>

#include "motion/smooth_path.hpp"

namespace lanewise {

inline constexpr float kTouching = 0.05f;  // m between two bodies

// A road user's body, and for a person also the room that is owed to them.
Box space_of(const RoadUsers& users, int slot);

// The way that a careful driver will steer, `offset` metres left of the lanes' centre.
Path path_ahead(const World& world, int slot, float offset);

// Metres along its path, with `margin` metres to spare. It is infinite if the vehicle gets past.
float way_to(const RoadUsers& users, int slot, const Path& path, const Box& box, float margin);

// The smallest offset, of up to `widest` metres, that gets it well past some who stand. If there is
// none, it gets past closely, or else is 0.
float offset_to_pass(const World& world, int slot, std::span<const int> standing, float widest);

}  // namespace lanewise
