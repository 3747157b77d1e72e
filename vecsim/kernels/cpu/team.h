// Threads for one launch.
//
// Threads start and end inside the call. So Ctrl-C cannot split a step, and a fork finds none running.
#pragma once
#include "games/kit/portable.h"

// Declared here because the build uses no C library headers. Python has loaded the library already.
extern "C" int pthread_create(void** thread, const void* attributes, void* (*body)(void*), void* argument);
extern "C" int pthread_join(void* thread, void** result);

#define EXPORTED extern "C" __attribute__((visibility("default")))
#define FLATTENED __attribute__((flatten))

// Makes a whole launch on a new thread, for a kernel that the caller's stack might not hold. Returns an
// error's number, or 0.
EXPORTED int launch_apart(void (*kernel)(const void*, u32), const void* argument, u32 threads) {
  auto launch = [&] { kernel(argument, threads); };
  auto body = [](void* call) -> void* { return (*static_cast<decltype(launch)*>(call))(), nullptr; };
  void* thread;
  int error = pthread_create(&thread, nullptr, body, &launch);
  return error ? error : pthread_join(thread, nullptr);
}

// Hands out the items in stretches of whole tiles, so that a slow thread holds nobody up.
template <u32 tile>
class Queue {
 public:
  Queue(u32 items, u32 threads) : items_(items), stretch_(larger(1u, items / tile / (16 * threads)) * tile) {}

  // Calls `visit(first, count)` for each tile that this thread gets.
  template <class Visit>
  void each_tile(Visit visit) {
    for (u64 start; (start = __atomic_fetch_add(&next_, stretch_, __ATOMIC_RELAXED)) < items_;)
      for (u64 first = start; first < smaller(start + stretch_, items_); first += tile)
        visit(u32(first), u32(smaller<u64>(tile, items_ - first)));
  }

 private:
  u64 items_, stretch_, next_ = 0;
};

// Calls `work(queue)` on each thread. If one cannot start, the others take its share.
template <u32 tile = TILE_GAMES, class Work>
void in_parallel(u32 items, u32 threads, Work work) {
  struct Job {
    Queue<tile> queue;
    Work& work;

    FLATTENED static void* run(void* self) {
      Job& job = *static_cast<Job*>(self);
      job.work(job.queue);
      return nullptr;
    }
  } job{{items, threads}, work};
  void* helpers[MAX_THREADS];
  u32 started = 0;
  while (started + 1 < threads && pthread_create(helpers + started, nullptr, Job::run, &job) == 0) ++started;
  void* (*volatile not_inlined)(void*) = Job::run;  // one copy of the loops halves the time to compile
  not_inlined(&job);
  while (started > 0) pthread_join(helpers[--started], nullptr);
}
