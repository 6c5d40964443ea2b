// Two vehicles at one moment: how near they are, and whose fault a contact would be.
#pragma once

#include "world/world.hpp"

namespace lanewise {

// Seconds until two bodies touch if `b` keeps `velocity` relative to `a`; infinite if never.
float time_to_contact(const Box& a, const Box& b, Vector velocity);

// These two follow the rules of the nuPlan benchmark. `ego` is the slot that is being judged.

struct Contact {
  const char* kind;  // as an Event names it
  bool is_own_fault;
};

// How the ego touches another body at a moment when its motion is `own`.
Contact classify_contact(const World& world, int ego, Motion<float> own, const Box& other,
                         float other_speed);

// Whether `other` counts for the ego's time to collision: traffic ahead always, traffic behind
// never, and traffic at the side while the ego is not within one lane or is in a junction.
bool has_to_mind(const World& world, int ego, float speed, int other);

}  // namespace lanewise
