// Finding the few road users that an observer has to look at closely.
#pragma once

#include <bit>
#include <cstdint>

#include "world/road_users.hpp"

namespace lanewise {

// A bit for each of up to 64 slots from `first` on, set if its body may reach into an area.
std::uint64_t flag_users_near(const RoadUsers& users, Box area, int first);

// Calls visit(slot) for the road users but `viewer` whose bodies may reach into an area.
template <class Visit>
void for_each_user_near(const RoadUsers& users, int viewer, const Box& area, Visit visit) {
  for (int first = 0; first < users.slots; first += 64) {
    for (auto near = flag_users_near(users, area, first); near != 0; near &= near - 1) {
      if (const int slot = first + std::countr_zero(near); slot != viewer) visit(slot);
    }
  }
}

}  // namespace lanewise
