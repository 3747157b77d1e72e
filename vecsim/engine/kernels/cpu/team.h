// Threads for one launch, and the reduction on the CPU: from game to a thread's rows, from there to the ring.
//
// Threads start and end inside the call. So Ctrl-C cannot split a step, and a fork finds none running.
#pragma once
#include "engine/kernels/history.h"

// Declared here because the build uses no C library headers. Python has loaded the library already.
extern "C" int pthread_create(void** thread, const void* attributes, void* (*body)(void*), void* argument);
extern "C" int pthread_join(void* thread, void** result);

#define EXPORTED extern "C" __attribute__((visibility("default")))
#define FLATTENED __attribute__((flatten))

// Hands out the games in stretches of whole tiles, so that a slow thread holds nobody up.
class Queue {
 public:
  Queue(u32 games, u32 threads)
      : games_(games), stretch_(larger(1u, games / TILE_GAMES / (16 * threads)) * TILE_GAMES) {}

  // Calls `visit(first, count)` for each tile that this thread gets.
  template <class Visit>
  void each_tile(Visit visit) {
    for (u64 start; (start = __atomic_fetch_add(&next_, stretch_, __ATOMIC_RELAXED)) < games_;)
      for (u64 first = start; first < smaller(start + stretch_, games_); first += TILE_GAMES)
        visit(u32(first), u32(smaller<u64>(TILE_GAMES, games_ - first)));
  }

 private:
  u64 games_, stretch_, next_ = 0;
};

// Calls `work(queue)` on each thread. If one cannot start, the others take its share.
template <class Work>
void in_parallel(u32 games, u32 threads, Work work) {
  struct Job {
    Queue queue;
    Work& work;

    FLATTENED static void* run(void* self) {
      Job& job = *static_cast<Job*>(self);
      job.work(job.queue);
      return nullptr;
    }
  } job{{games, threads}, work};
  void* helpers[MAX_THREADS];
  u32 started = 0;
  while (started + 1 < threads && pthread_create(helpers + started, nullptr, Job::run, &job) == 0) ++started;
  void* (*volatile not_inlined)(void*) = Job::run;  // one copy of the loops halves the time to compile
  not_inlined(&job);
  while (started > 0) pthread_join(helpers[--started], nullptr);
}

inline void tally(Row& row, const Report& report) {
  if (!STATISTICS) return;
  Row one = Row::of(report);
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64& value = row.fields[which];
    value = which < field::best ? value + one.fields[which] : larger(value, one.fields[which]);
  }
}

inline void merge_atomically(Row& shared, const Row& row) {
  for (int which = 0; which < field::number; ++which) {
    u64 *target = shared.fields + which, value = row.fields[which], seen = 0;
    if (which < field::best && value) __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
    while (which >= field::best && seen < value &&
           !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
}

// The frame of every kernel that records `steps` rows: calls `visit(rows, first, count)` for each tile.
template <class Visit>
void with_history(const History& history, u32 games, u32 steps, u32 threads, Visit visit) {
  in_parallel(games, threads, [&](Queue& queue) {
    Row rows[MAX_LAUNCH_STEPS];
    for (u32 t = 0; t < steps; ++t) rows[t] = {};
    queue.each_tile([&](u32 first, u32 count) { visit(rows, first, count); });
    for (u32 t = 0; t < steps; ++t) merge_atomically(history.row(history.ledger->steps + t), rows[t]);
  });
  history.tidy(steps, 0, 1);
  history.advance(steps);
}
