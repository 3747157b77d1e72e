// How rules that were translated from Python raise an exception. engine/memory/errors.py reads it.
#pragma once
#include "kernels/rules/atomics.h"

namespace vecsim {

struct ErrorFlag {
  static constexpr u32 stopped = 0xff000000;  // in a game's status word

  u64 first;  // the fault of the lowest game, with all bits inverted, so that 0 is none
  u32* flag;  // in the host's memory, where it can be seen without waiting

#ifdef __CUDACC__
  // The compiler takes a loop with a volatile load for a wait, in which lanes must be free to part. So this
  // is a plain load that L1 does not keep. A stale value would only waste time.
  u64 lowest_game() const {
#if __CUDA_ARCH__ >= 700
    u64 entry;
    asm volatile("ld.global.L1::no_allocate.u64 %0, [%1];" : "=l"(entry) : "l"(&first));
#else
    u64 entry = __ldcg(&first);
#endif
    return ~entry >> 32;
  }

  __noinline__ void report(u32 game, u32 fault, u32* status) {
    if (game <= lowest_game() && !atomicMax(&first, ~(u64(game) << 32 | fault))) *flag = 1;
    if (status) *status |= stopped;
  }
#else
  u64 lowest_game() const { return ~racing_load(&first) >> 32; }

  void report(u32 game, u32 fault, u32* status) {
    engine::atomic_max(&first, ~(u64(game) << 32 | fault));
    racing_store(flag, 1u);
    if (status) *status |= stopped;
  }
#endif
};

// Of one game. A fault is a word:
//   | 31  who raised it  30 | 29  its number  19 | 18  a value for its message  0 |
struct ErrorReporter {
  // A fault's word has only the two low bits of a role.
  enum Role : u32 { of_game = 1, of_policy, of_opponent, of_lane = of_game + 4 };
  static constexpr u32 raised_earlier = 2047;
  static constexpr i32 largest_value = (1 << 18) - 1;

  ErrorFlag* errors;  // null in a CPU's vectorised loop, which passes the fault on afterwards
  u32* status;        // of the stored game, for faults that come after it was stored
  u32 game;
  Role role;
  mutable u32 fault;  // the first

  template <class Value = i32>
  void raise(u32 number, Value value = 0) const {
    i32 shown = value > 0 ? smaller<u64>(value, largest_value) : larger<i64>(value, -largest_value);
    if (!fault) report(role << 30 | number << 19 | (shown & (2 * largest_value + 1)));
  }

  void report(u32 word) const {
    fault = word;
    if (errors) errors->report(game, word, status);
  }

  // A lane of a CPU's vectorised loop may leave a rare and costly case out. Its move is then taken back, and
  // played again alone. A header that does so defines VECSIM_DEFERS.
#ifdef __CUDACC__
  static constexpr bool may_defer() { return false; }
#else
  bool may_defer() const { return role == of_lane; }
#endif
  void defer_if(bool is_rare) const { fault |= is_rare; }

  // A long loop gives up early once a lower game has failed, or a batch of endless ones would take minutes.
  // It looks whenever the work, of which `latest` has just been added, passes a multiple of 2^16.
  bool is_spent(i32 work, i32 latest, i32 most) const {
    return u16(work) < latest && (work > most || (errors && errors->lowest_game() < game));
  }
};

// A game that may raise extends this. The translator writes the member's name into the game's code.
struct Fallible {
  ErrorReporter reporter;
};

}  // namespace vecsim
