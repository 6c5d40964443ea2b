// Lets the program around the core stop a long computation, as Ctrl-C asks.
#pragma once

namespace lanewise {

// Throws if the computation is to stop. It is set once, before any begins.
inline void (*interruption_check)() = nullptr;

// Long computations call this many times a second, where an exception leaves nothing broken.
inline void allow_interruption() {
  if (interruption_check) interruption_check();
}

}  // namespace lanewise
