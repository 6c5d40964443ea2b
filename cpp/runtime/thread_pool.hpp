// Threads that stay alive between calls and share out the indices of one job.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace lanewise {

class ThreadPool {
 public:
  // The calling thread is one of `threads`.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool& other) : ThreadPool(other.workers_->size()) {}
  ~ThreadPool();

  int threads() const { return workers_->size(); }

  // Calls work(index) for each index below `count`, and returns when all are done.
  // `work` must not throw. An interruption does, with some calls left out. Allocates nothing.
  template <class Work>
  void for_each(int count, const Work& work) {
    run({count, kSmallestChunk, kLargestChunk, &work,
         [](const void* erased, int index, int) { (*static_cast<const Work*>(erased))(index); }});
  }

  // The same for a few long tasks, as work(index, thread). Calls that run at the same time have
  // different threads, counted from 0.
  template <class Work>
  void for_each_task(int count, const Work& work) {
    run({count, 1, 1, &work, [](const void* erased, int index, int thread) {
           (*static_cast<const Work*>(erased))(index, thread);
         }});
  }

 private:
  // Indices that a thread takes at a time: many at first, which keeps the threads off each other's
  // cache lines, and then fewer, so that they finish together.
  static constexpr int kLargestChunk = 128, kSmallestChunk = 8;

  struct Job {
    int count = 0, smallest_chunk = 1, largest_chunk = 1;
    const void* work = nullptr;
    void (*call)(const void* work, int index, int thread) = nullptr;
  };

  struct Workers {
    ~Workers();
    void serve(int thread);
    bool take_chunk(int thread);
    int size() const { return 1 + static_cast<int>(threads.size()); }  // with the calling thread

    std::mutex mutex;
    std::condition_variable started, finished;
    Job job;
    std::atomic<int> next_index = 0;
    std::atomic<std::uint64_t> jobs_begun = 0;
    std::atomic<int> busy = 0;  // threads that have joined the job, beside the calling one
    bool is_open = false;       // to more of them
    bool stopping = false;
    std::vector<std::thread> threads;
  };

  void run(Job job);
  bool forked() const;

  std::unique_ptr<Workers> workers_ = std::make_unique<Workers>();
  int process_id_;
};

}  // namespace lanewise
