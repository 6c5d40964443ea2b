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

  // Calls work(index) for each index below `count`, and returns when all are done.
  // `work` must not throw. An interruption does, with some calls left out. Allocates nothing.
  template <class Work>
  void for_each(int count, const Work& work) {
    run({count, &work,
         [](const void* erased, int index) { (*static_cast<const Work*>(erased))(index); }});
  }

 private:
  struct Job {
    int count = 0;
    const void* work = nullptr;
    void (*call)(const void* work, int index) = nullptr;
  };

  struct Workers {
    ~Workers();
    void serve();
    bool take_chunk();
    int size() const { return 1 + static_cast<int>(threads.size()); }  // with the calling thread

    std::mutex mutex;
    std::condition_variable started, finished;
    Job job;
    std::atomic<int> next_index = 0;
    std::atomic<std::uint64_t> jobs_begun = 0;
    std::atomic<int> busy = 0;
    bool stopping = false;
    std::vector<std::thread> threads;
  };

  void run(Job job);
  bool forked() const;

  std::unique_ptr<Workers> workers_ = std::make_unique<Workers>();
  int process_id_;
};

}  // namespace lanewise
