// How the ego and another vehicle stand to each other at a conflict, at some moment of a plan.
#pragma once

#include "driving/meetings.hpp"
#include "planning/forecast.hpp"

namespace lanewise {

// Where another vehicle is as the ego has gone `way` metres.
struct Spacing {
  float after, before;  // m to spare if the ego goes after it, or before it
  float to_entry;       // m that it has yet to go, at least

  Spacing(const Meeting& with, const Progress& it, float way)
      : after(with.gap_after + it.distance - way),
        before(with.gap_before + way - it.at_most),
        to_entry(with.its_entry - it.at_most) {}
};

}  // namespace lanewise
