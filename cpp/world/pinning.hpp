// One episode of a scenario, with chosen values in place of those drawn at its start.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lanewise {

// What is drawn for a group of vehicles: the first two once, the others for each member.
enum Trait {
  kStart,
  kEgo,
  kSpacing,
  kSpeed,
  kOffset,
  kDesiredSpeed,
  kTimeHeadway,
  kMinimumGap,
  kDriversAcceleration,
  kComfortableBraking,
  kPoliteness,
  kThreshold,
  kSafeBraking,
  kUnyielding,
  kTraitCount
};

inline constexpr std::array<const char*, kTraitCount> kTraitNames{"start",
                                                                  "ego",
                                                                  "spacing",
                                                                  "speed",
                                                                  "offset",
                                                                  "desired_speed",
                                                                  "time_headway",
                                                                  "minimum_gap",
                                                                  "max_acceleration",
                                                                  "comfortable_braking",
                                                                  "politeness",
                                                                  "threshold",
                                                                  "safe_braking",
                                                                  "unyielding"};

struct Pinning {
  // By trait and member: shares of the scenario's own ranges, from 0 to 1.
  using Group = std::array<std::vector<float>, kTraitCount>;

  std::uint64_t seed;         // for all that the groups leave open
  std::vector<Group> groups;  // the traffic's platoons, then its parking, then its scatter
};

}  // namespace lanewise
