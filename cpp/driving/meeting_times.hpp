// Who gets to a conflict first, and whether the time between them is enough.
#pragma once

#include "driving/meetings.hpp"

namespace lanewise {

// Whether the other is past `margin` seconds before the driver can be there.
bool is_gone_first(const World& world, int slot, const Meeting& with, float margin);

// Whether the driver can be across `margin` seconds before the other might be there.
bool is_across_first(const World& world, int slot, const Meeting& with, float margin);

// Whether a driver who has to give way may go on.
bool leaves_gap(const World& world, int slot, const Meeting& with);

// Whether the other could follow the driver through the conflict at ease, even if it speeds up.
bool is_well_ahead(const World& world, int slot, const Meeting& with);

}  // namespace lanewise
