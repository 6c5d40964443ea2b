#include "learning/thread_pool.hpp"

#include <algorithm>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace lanewise {

namespace {
constexpr int kChunk = 16;  // indices that a thread takes at a time
}

ThreadPool::ThreadPool(int threads) : process_id_(getpid()) {
  for (int k = 1; k < threads; ++k) crew_->threads.emplace_back(&Crew::serve, crew_.get());
}

// A forked process inherits the pool without its threads. It works alone and never waits for them.
bool ThreadPool::forked() const { return getpid() != process_id_; }

ThreadPool::~ThreadPool() {
  if (forked()) static_cast<void>(crew_.release());
}

void ThreadPool::run(Job job) {
  Crew& crew = *crew_;
  if (crew.threads.empty() || job.count <= kChunk || forked()) {
    for (int index = 0; index < job.count; ++index) job.call(job.work, index);
    return;
  }
  std::unique_lock lock(crew.mutex);
  crew.job = job;
  crew.next_index = 0;
  crew.busy = static_cast<int>(crew.threads.size());
  ++crew.jobs_begun;
  lock.unlock();
  crew.started.notify_all();
  crew.take_share();
  lock.lock();
  crew.finished.wait(lock, [&] { return crew.busy == 0; });
}

ThreadPool::Crew::~Crew() {
  {
    const std::lock_guard lock(mutex);
    stopping = true;
  }
  started.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void ThreadPool::Crew::serve() {
  std::unique_lock lock(mutex);
  for (std::uint64_t jobs_done = 0;; ++jobs_done) {
    started.wait(lock, [&] { return stopping || jobs_begun > jobs_done; });
    if (stopping) return;
    lock.unlock();
    take_share();
    lock.lock();
    if (--busy == 0) finished.notify_one();
  }
}

void ThreadPool::Crew::take_share() {
  for (int first; (first = next_index.fetch_add(kChunk)) < job.count;) {
    const int end = std::min(first + kChunk, job.count);
    for (int index = first; index < end; ++index) job.call(job.work, index);
  }
}

}  // namespace lanewise
