// Shares a launch out among its caller and as many of the pool's workers as it is worth.
//
// All work ends inside the call, so Ctrl-C cannot split a step.
#pragma once
#include "kernels/cpu/pool.h"

#define FLATTENED __attribute__((flatten))

// The second argument of every kernel. backends/cpu_pool.py mirrors it.
struct Threads {
  Pool* pool;
  u32 most, seats, short_launches;
  float step_time;  // the nanoseconds that one thread would need for a step, by the launches before

  // A launch that is quick by chance, as a reset of a few games is, must not leave the next one alone. Nor
  // should one that the system has interrupted count for much.
  void learn(float measured) {
    step_time = step_time > 1e30f || step_time == 0
                    ? measured
                    : larger(0.875f * step_time, smaller(measured, 1.25f * step_time + measured / 64));
  }
};

// A thread must get this many nanoseconds of work to be worth an offer: while it spins, and once it sleeps.
constexpr float worth_an_offer = 2'000, worth_waking = 40'000;

// Each further thread adds this to a launch, so the best number grows with the square root of the work.
constexpr float cost_of_a_thread = 400;

// A part that moves to another core must be fetched from this one's cache, now and on the next step. So
// threads take from each other only if their shares are longer than this.
constexpr float worth_balancing = 20'000;

// Makes a whole launch on a new thread, for a kernel that the caller's stack might not hold. Returns an
// error's number, or 0.
EXPORTED int launch_apart(void (*kernel)(const void*, Threads&), const void* argument, Threads& threads) {
  auto launch = [&] { kernel(argument, threads); };
  auto body = [](void* call) -> void* { return (*static_cast<decltype(launch)*>(call))(), nullptr; };
  void* thread;
  int error = pthread_create(&thread, nullptr, body, &launch);
  return error ? error : pthread_join(thread, nullptr);
}

class Stretches;

struct Body {
  void (*call)(void* work, Stretches&);
  void* work;
  u32 items, tile;
};

// One thread's part of the tiles. It is the same on every step, so the games stay in that core's cache.
struct Share : Offer {
  Body body;
  u64 float_mode, next;
  u32 stop, stretch, seat, seats;
  bool balances;
  Worker* to_wake[2];  // Waking takes microseconds, so the threads do it in a tree.
  Worker* worker;
};

// Hands a thread the items of its share, and then those that others have left, in stretches of whole tiles.
class Stretches {
 public:
  u64 own_items = 0, own_end = 0;  // It has done so many of its own share, by this time if it `is_timed`.

  Stretches(Share& own, bool is_timed) : own_(own), at_(&own), is_timed_(is_timed) {}

  u32 seat() const { return own_.seat; }  // The caller has the first.

  __attribute__((noinline)) bool take(u64& first, u64& stop) {
    do {
      if (__atomic_load_n(&at_->next, __ATOMIC_RELAXED) >= at_->stop) continue;
      u64 start = __atomic_fetch_add(&at_->next, own_.stretch, __ATOMIC_RELAXED), tile = own_.body.tile;
      if (start >= at_->stop) continue;
      first = start * tile;
      stop = smaller<u64>(smaller<u64>(start + own_.stretch, at_->stop) * tile, own_.body.items);
      if (!visited_) own_items += stop - first;
      return true;
    } while (goes_to_another_share());
    return false;
  }

 private:
  bool goes_to_another_share() {
    if (is_timed_ && !visited_) own_end = nanoseconds();
    if (!own_.balances && seat() > 0) return false;
    Share* shares = &own_ - own_.seat;
    for (u32 other = 1; seat() == 0 && !visited_ && other < own_.seats; ++other)
      prefetch(shares[other].worker);
    while (++visited_ < own_.seats) {
      at_ = shares + (own_.seat + visited_) % own_.seats;
      if (own_.balances || !at_->worker || at_->worker->gives_back(*at_)) return true;
    }
    return false;
  }

  Share &own_, *at_;
  bool is_timed_;
  u32 visited_ = 0;
};

template <u32 tile>
struct Queue {
  Stretches& stretches;

  // Calls `visit(first, count)` for each tile that this thread gets.
  template <class Visit>
  void each_tile(Visit visit) {
    for (u64 start, stop; stretches.take(start, stop);)
      for (u64 first = start, end = stop; first < end; first += tile)
        visit(u32(first), u32(smaller<u64>(tile, end - first)));
  }
};

inline void work_on(Share& share, Stretches& stretches) {
  prefetch(share.body.work);
  for (Worker* worker : share.to_wake)
    if (worker) worker->wake();
  if (float_mode() != share.float_mode) write_float_mode(share.float_mode);
  share.body.call(share.body.work, stretches);
}

inline void work_as_offered(Offer& offer) {
  Stretches stretches(static_cast<Share&>(offer), false);
  work_on(static_cast<Share&>(offer), stretches);
}

// Any change moves games between cores, so the number is a power of two or the most, and sticks to the last.
inline u32 seats_for(float time, float worth, u32 most, u32 last) {
  float best = smaller(time / worth, __builtin_sqrtf(time / cost_of_a_thread));
  if (best >= most) return most;
  if (last <= most && 0.8f * last <= best && best < 2.2f * last) return last;
  return 1u << (31 - __builtin_clz(u32(best) | 1));
}

// In place of a number of steps, it asks for the threads that have done the launch before.
constexpr u32 as_the_last_launch = ~0u;

// It is compiled once for all the kernels of a library, and calls one copy of their loops.
__attribute__((noinline)) inline void share_out(Body body, u32 steps, Threads& threads) {
  Pool& pool = *threads.pool;
  const u32 tiles = (u64(body.items) + body.tile - 1) / body.tile,
            most = larger(1u, smaller(threads.most, tiles));
  const bool follows = steps == as_the_last_launch;
  const float time = follows ? 0 : threads.step_time * steps;
  // Looking at the clock would add a tenth to the shortest launches, so few of those do.
  const bool is_timed =
      most > 1 && (follows || time >= 2 * worth_an_offer || threads.short_launches++ % 16 == 0);
  const bool lingers = is_timed && pool.is_in_a_loop(nanoseconds());
  const u32 seats = !is_timed  ? 1
                    : !follows ? seats_for(time, lingers ? worth_an_offer : worth_waking, most, threads.seats)
                    : lingers  ? smaller(most, __atomic_load_n(&pool.last_seats, __ATOMIC_RELAXED))
                               : 1;

  Share* shares = static_cast<Share*>(__builtin_alloca_with_align(seats * sizeof(Share), 8 * alignof(Share)));
  const bool balances = seats > 1 && time > seats * worth_balancing;
  const u32 stretch = balances ? larger(1u, tiles / (16 * seats)) : tiles;
  for (u32 seat = 0; seat < seats; ++seat) {
    u32 first = u64(tiles) * seat / seats, stop = u64(tiles) * (seat + 1) / seats;
    shares[seat] = {
        {work_as_offered, lingers}, body, float_mode(), first, stop, stretch, seat, seats, balances};
  }
  // A thread's list of those to wake must be complete before it starts, so the last seats come first.
  for (u32 seat = seats - 1, next = 0; seat > 0 && next < MAX_THREADS; ++next) {
    Worker& worker = pool.workers[next];
    shares[seat].worker = &worker;
    if (!worker.is_given(shares[seat])) {
      shares[seat].worker = nullptr;
      continue;
    }
    if (worker.is_asleep()) shares[(seat - 1) / 2].to_wake[seat % 2] = &worker;
    --seat;
  }

  const u64 start = is_timed ? nanoseconds() : 0;
  Stretches stretches(shares[0], is_timed);
  work_on(shares[0], stretches);
  if (!is_timed) return;
  for (u32 seat = 1; seat < seats; ++seat)
    if (shares[seat].worker) shares[seat].worker->finish(shares[seat]);
  __atomic_store_n(&pool.last_launch, nanoseconds(), __ATOMIC_RELAXED);
  __atomic_store_n(&pool.last_seats, threads.seats = seats, __ATOMIC_RELAXED);
  if (stretches.own_items && steps)
    threads.learn(float(stretches.own_end - start) * body.items / stretches.own_items / steps);
}

// Calls `work(queue)` on each thread.
template <u32 tile = TILE_GAMES, class Work>
void in_parallel(u32 items, Threads& threads, Work work, u32 steps = 1) {
  struct Flat {
    FLATTENED static void call(void* work, Stretches& stretches) {
      Queue<tile> queue{stretches};
      (*static_cast<Work*>(work))(queue);
    }
  };
  share_out({Flat::call, &work, items, tile}, steps, threads);
}
