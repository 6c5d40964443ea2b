// The batch as Python holds it.
#pragma once

#include <mutex>
#include <stdexcept>

#include "batch/batch.hpp"

namespace lanewise {

struct InUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A batch works without the GIL, so it has to keep a second Python thread out by itself.
struct GuardedBatch : Batch {
  using Batch::Batch;
  explicit GuardedBatch(const Batch& original) : Batch(original) {}

  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex, std::try_to_lock);
    if (!lock) throw InUse("the environment is in use by another thread");
    return lock;
  }

  std::mutex mutex;
};

}  // namespace lanewise
