#include "runtime/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <exception>

#include "runtime/interruption.hpp"

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace lanewise {

namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kUninterrupted = std::chrono::milliseconds(50);
// Waking a thread can take as long as a small batch's step, and the next step often follows soon.
constexpr auto kSpinTime = std::chrono::microseconds(200);

template <class Condition>
void spin_until(Condition holds) {
  for (const auto end = Clock::now() + kSpinTime; !holds() && Clock::now() < end;) {
    std::this_thread::yield();
  }
}

}  // namespace

ThreadPool::ThreadPool(int threads) : process_id_(getpid()) {
  for (int k = 1; k < threads; ++k) {
    workers_->threads.emplace_back(&Workers::serve, workers_.get(), k);
  }
}

// A forked process inherits the pool without its threads. It works alone and never waits for them.
bool ThreadPool::forked() const { return getpid() != process_id_; }

ThreadPool::~ThreadPool() {
  if (forked()) static_cast<void>(workers_.release());
}

void ThreadPool::run(Job job) {
  Workers& workers = *workers_;
  const bool is_shared = workers.size() > 1 && job.count >= 2 * job.smallest_chunk && !forked();
  workers.job = job;
  workers.next_index = 0;
  if (is_shared) {
    const std::lock_guard lock(workers.mutex);
    workers.is_open = true;
    ++workers.jobs_begun;
    workers.started.notify_all();
  }
  std::exception_ptr interruption;
  try {
    for (auto due = Clock::now() + kUninterrupted; workers.take_chunk(0);) {
      if (Clock::now() < due) continue;
      allow_interruption();
      due = Clock::now() + kUninterrupted;
    }
  } catch (const std::exception&) {
    interruption = std::current_exception();
    workers.next_index = job.count;
  }
  if (is_shared) {
    // A thread that has not joined by now, as on a busy machine, is not waited for.
    const auto is_done = [&] { return workers.busy == 0; };
    spin_until(is_done);
    std::unique_lock lock(workers.mutex);
    workers.finished.wait(lock, is_done);
    workers.is_open = false;
  }
  if (interruption) std::rethrow_exception(interruption);
}

ThreadPool::Workers::~Workers() {
  {
    const std::lock_guard lock(mutex);
    stopping = true;
  }
  started.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void ThreadPool::Workers::serve(int thread) {
  for (std::uint64_t jobs_seen = 0;;) {
    spin_until([&] { return jobs_begun > jobs_seen; });
    std::unique_lock lock(mutex);
    started.wait(lock, [&] { return stopping || jobs_begun > jobs_seen; });
    if (stopping) return;
    jobs_seen = jobs_begun;
    if (!is_open) continue;
    ++busy;
    lock.unlock();
    while (take_chunk(thread)) continue;
    lock.lock();
    if (--busy == 0) finished.notify_one();
  }
}

// False if none was left.
bool ThreadPool::Workers::take_chunk(int thread) {
  const int share = (job.count - next_index) / (2 * size());
  const int chunk = std::clamp(share, job.smallest_chunk, job.largest_chunk);
  const int first = next_index.fetch_add(chunk), end = std::min(first + chunk, job.count);
  for (int index = first; index < end; ++index) job.call(job.work, index, thread);
  return first < end;
}

}  // namespace lanewise
