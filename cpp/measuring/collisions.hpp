// How near the ego comes to others, and what happens when it touches one.
#pragma once

#include "measuring/encounters.hpp"
#include "measuring/sample.hpp"
#include "simulation/passage.hpp"

namespace lanewise {

inline constexpr float kCollisionHorizon = 3;  // s; the longest time to collision

class CollisionWatch {
 public:
  // `swept` is the sub-step's passage, or null if nobody can have passed through another.
  void measure(const Sample& sample, const Passage* swept);
  // Another simulator may have pushed the two apart, or count a near miss.
  void note_hosted_collision(const Sample& sample);
  // The episode ends at the goal, but not the harm that the ego has made inevitable by then.
  void look_past_goal(const Sample& sample);
  void report(Readings& readings) const;

 private:
  void measure_encounter(const Sample& sample, int other);
  void note_collision(const Sample& sample, int other, Contact contact, Vector closing);

  float least_time_ = kCollisionHorizon, least_gap_ = kInfinity, least_minded_gap_ = kInfinity;
  bool is_at_fault_ = false;
  std::optional<Event> collision_, crash_past_goal_;
};

}  // namespace lanewise
