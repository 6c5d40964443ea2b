// A generator of eight bytes (SplitMix64) whose draws are the same on every platform.
#pragma once

#include <cstdint>

namespace lanewise {

struct Range {
  float low = 0, high = 0;

  float at(float share) const { return low + (high - low) * share; }
};

constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(scramble(seed)) {}

  std::uint64_t bits() { return scramble(state_ += 0x9E3779B97F4A7C15u); }
  float unit() { return static_cast<float>(bits() >> 40) * 0x1p-24f; }  // in [0, 1)
  float within(Range range) { return range.at(unit()); }
  int below(int count) { return static_cast<int>(bits() % static_cast<std::uint64_t>(count)); }

  template <class Items>
  auto among(const Items& items) {
    return items[below(static_cast<int>(items.size()))];
  }
  // The sum of twelve uniform draws: close to normal, and alike on every platform.
  float normal() {
    float sum = -6;
    for (int k = 0; k < 12; ++k) sum += unit();
    return sum;
  }

 private:
  std::uint64_t state_;
};

// The seed of the episode that follows when no seed is given. Its top bit is set, which keeps
// training episodes apart from the seeds that people type for evaluation.
inline std::uint64_t next_episode_seed(std::uint64_t seed) {
  return Random(~seed).bits() | (std::uint64_t{1} << 63);
}

}  // namespace lanewise
