// Where a new vehicle's values come from: the world's generator, unless they are pinned.
#pragma once

#include "world/world.hpp"

namespace lanewise {

class Draws {
 public:
  explicit Draws(World& world, int group = kNone) : random_(world.random) {
    const std::optional<Pinning>& pinning = world.scene->pinning;
    if (pinning && group != kNone && group < std::ssize(pinning->groups)) {
      pinned_ = &pinning->groups[group];
    }
  }

  // The same for one of the group's vehicles.
  Draws of(int member) const {
    Draws draws = *this;
    draws.member_ = member;
    return draws;
  }

  float unit(Trait trait) const {
    return is_pinned(trait) ? (*pinned_)[trait][member_] : random_.unit();
  }
  float within(Range range, Trait trait) const { return range.at(unit(trait)); }
  int below(int count, Trait trait) const {
    if (!is_pinned(trait)) return random_.below(count);
    return min(static_cast<int>(unit(trait) * static_cast<float>(count)), count - 1);
  }

 private:
  bool is_pinned(Trait trait) const { return pinned_ && member_ < std::ssize((*pinned_)[trait]); }

  Random& random_;
  const Pinning::Group* pinned_ = nullptr;
  int member_ = 0;
};

}  // namespace lanewise
