// The threads that wait between launches. All the libraries of a process share one pool.
//
// A launch offers each worker a share of its work, and takes back what nobody has begun. So it never waits
// for a worker that has yet to wake, or whose core is busy with something else.
#pragma once
#include "kernels/cpu/system.h"

// A waiting thread spins for this many nanoseconds before it sleeps. It bridges the Python between two steps.
// After the first of that time, it lets any other thread have the core.
constexpr u64 spinning_time = 100'000, selfish_time = 20'000;

// Two cache lines, since processors fetch them in pairs.
#define UNSHARED alignas(128)

struct UNSHARED Offer {
  void (*work)(Offer&);
  bool lingers;  // Another launch is likely to follow soon, so the worker should spin for it.
};

class UNSHARED Worker {
 public:
  // Says whether it was free. Its thread starts with the first offer.
  bool is_given(Offer& offer) {
    u64 offered = reinterpret_cast<u64>(&offer);
    if (replaces(idle, offered) || replaces(missed, offered)) return true;
    if (!replaces(unborn, offered)) return false;
    if (!has_signal_) signal_.open(), has_signal_ = true;
    if (pthread_create(&thread_, nullptr, live, this) == 0) return true;
    set(unborn);
    return false;
  }

  // Says whether the offer was still waiting.
  bool gives_back(Offer& offer) {
    u64 offered = reinterpret_cast<u64>(&offer);
    return state() == offered && replaces(offered, offer.lingers ? missed : idle);
  }

  void finish(Offer& offer) {
    if (!gives_back(offer)) wait_while(reinterpret_cast<u64>(&offer) | taken, true);
  }

  bool is_asleep() const { return __atomic_load_n(&sleepers_, __ATOMIC_SEQ_CST); }

  __attribute__((noinline)) void wake() { signal_.lock(), signal_.wake_all(), signal_.unlock(); }

  // Ends its thread, unless that has work.
  void dismiss() {
    if (!replaces(idle, dismissed) && !replaces(missed, dismissed)) return;
    wake(), pthread_join(thread_, nullptr);
    set(unborn);
  }

 private:
  // Any other state is the address of an offer, plus `taken` once the worker has begun it.
  enum : u64 { unborn, idle, missed, dismissed, taken = 4 };

  u64 state() const { return __atomic_load_n(&state_, __ATOMIC_SEQ_CST); }
  void set(u64 state) { __atomic_store_n(&state_, state, __ATOMIC_SEQ_CST); }
  bool replaces(u64 old, u64 state) {
    return __atomic_compare_exchange_n(&state_, &old, state, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  }

  // The worker waits here for an offer, and its launch for the end of the work.
  __attribute__((noinline)) void wait_while(u64 old, bool spins) {
    if (state() != old) return;
    for (u64 start = nanoseconds(), spent = 0; spins && spent < spinning_time;
         spent = nanoseconds() - start) {
      if (spent > selfish_time) sched_yield();
      for (int i = 0; i < 16; ++i, spin_once())
        if (state() != old) return;
    }
    signal_.lock();
    __atomic_fetch_add(&sleepers_, 1, __ATOMIC_SEQ_CST);
    while (state() == old) signal_.wait();
    __atomic_fetch_sub(&sleepers_, 1, __ATOMIC_SEQ_CST);
    signal_.unlock();
  }

  static void* live(void* worker) {
    Worker& self = *static_cast<Worker*>(worker);
    for (bool lingers = false;; self.wait_while(idle, lingers)) {
      u64 state = self.state();
      prefetch(reinterpret_cast<Offer*>(state));
      if (state == dismissed) return nullptr;
      if (state == missed) {
        lingers = self.replaces(missed, idle);
      } else if (state != idle && self.replaces(state, state | taken)) {
        Offer& offer = *reinterpret_cast<Offer*>(state);
        lingers = offer.lingers;
        offer.work(offer);
        self.set(idle);
        if (self.is_asleep()) self.wake();
      }
    }
  }

  u64 state_;
  u32 sleepers_;
  bool has_signal_;
  void* thread_;
  Signal signal_;
};

// A pool of zeros has no threads. backends/cpu_pool.py owns the one of the process.
struct Pool {
  // Says whether launches have lately been following each other so closely that workers should spin. A pair
  // of them, between calls of a network that wants the cores itself, does not count.
  bool is_in_a_loop(u64 now) {
    bool is_close = now - __atomic_load_n(&last_launch, __ATOMIC_RELAXED) < spinning_time;
    u64 before = __atomic_load_n(&streak, __ATOMIC_RELAXED),
        after = is_close ? smaller<u64>(before + 1, 16) : before / 2;
    __atomic_store_n(&streak, after, __ATOMIC_RELAXED);
    return after >= 6;
  }

  u64 last_launch, streak;  // when it ended, and about how many came close before it
  u32 last_seats;
  Worker workers[MAX_THREADS];
};
static_assert(sizeof(Pool) <= POOL_BYTES);

EXPORTED void dismiss_workers(Pool& pool) {
  for (Worker& worker : pool.workers) worker.dismiss();
}
