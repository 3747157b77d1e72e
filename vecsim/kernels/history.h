// The history's format and arithmetic, shared by every kernel that records. history/ledger.py reads it.
//
// All of it is integer sums and maxima, so the order in which games report cannot change a bit.
#pragma once
#include "games/kit/portable.h"

// What happened to a game on one step.
enum Event : u32 {
  terminated = 1,
  truncated = 2,
  illegal = 4,
  waited = 8,          // its episode had ended earlier, so it did not move
  at_limit = 16,       // it reached max_turns, whether or not the rules ended it too
  wrapped = 1u << 31,  // its score left the range of an i32; this is the bit in which that shows
  ended = terminated | truncated,
};

struct Move {
  i32 reward;
  u32 events;
};

struct alignas(16) Report {
  u32 events, game;
  i32 score, turns;
};

// Fields before `best` add up, and with under 2^31 games none passes 2^63: hence squares in two halves.
// `best` and `worst` combine by maximum. A row of zeros is empty.
namespace field {
enum : int { count, sum, turns, squares_low, squares_high, truncated, illegal, best, worst, number };
}

struct Row {
  u64 fields[field::number];

  // One maximum finds the extreme, and on a tie the lowest index:
  //   | 63  score + 2^31  32 | 31  ~game  0 |
  static u64 as_best(i32 score, u32 game) { return u64(u32(score) ^ 0x80000000) << 32 | ~game; }
  static u64 as_worst(i32 score, u32 game) { return as_best(~score, game); }

  static Row of(const Report& report) {
    Row row{};
    row.fields[field::illegal] = (report.events & illegal) != 0;
    if (report.events & ended) {
      u64 square = i64(report.score) * report.score;
      row.fields[field::count] = 1;
      row.fields[field::sum] = i64(report.score);
      row.fields[field::turns] = u32(report.turns);
      row.fields[field::squares_low] = u32(square);
      row.fields[field::squares_high] = square >> 32;
      row.fields[field::truncated] = (report.events & truncated) != 0;
      row.fields[field::best] = as_best(report.score, report.game);
      row.fields[field::worst] = as_worst(report.score, report.game);
    }
    return row;
  }
};

// A field over the whole run: a signed 128-bit sum, or an extreme (low) and its step (high).
struct Total {
  u64 low, high;

  void fold(int which, u64 value, u64 step) {
    if (which < field::best) {
      low += value;
      high += (low < value) + (i64(value) >> 63);
    } else if (low == 0 ? value != 0 : value >> 32 > low >> 32) {  // an equal score keeps the earlier step
      low = value, high = step;
    }
  }
};

struct Ledger {
  u64 steps;   // rows written
  u64 folded;  // rows that `totals` covers: all but those of the last launch
  Total totals[field::number];
  u64 wraps;               // of scores; too rare to have a field in every row
  u64 clocks[MAX_BLOCKS];  // a copy of `steps` for each GPU block, which only that block reads
};

inline void count_atomically(u64& counter) {
#ifdef __CUDACC__
  atomicAdd(&counter, 1);
#else
  __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
#endif
}

struct History {
  Ledger* ledger;
  Row* ring;  // between launches, the MAX_LAUNCH_STEPS rows that come next are zero
  u64 capacity;
  u64 clocks;  // how many of the ledger's are in use: no launch has more blocks

  Row& row(u64 index) const { return ring[index % capacity]; }

  // The bookkeeping of a launch of `steps` steps, shared out among `workers`: folds the rows of the
  // launch before, and clears rows for the one after. It touches no row that this launch writes.
  void tidy(u32 steps, u32 worker, u32 workers) const {
    u64 now = ledger->steps, folded = ledger->folded;
    for (int which = worker; which < field::number; which += workers) {
      Total total = ledger->totals[which];
      for (u64 index = folded, place = folded % capacity; index < now; ++index) {
        total.fold(which, ring[place].fields[which], index + 1);
        if (++place == capacity) place = 0;
      }
      ledger->totals[which] = total;
    }
    for (u32 t = worker; t < steps; t += workers) row(now + MAX_LAUNCH_STEPS + t) = {};
  }

  // Called once, after every worker has left `tidy`.
  void advance(u32 steps) const {
    ledger->folded = ledger->steps;
    ledger->steps += steps;
  }
};
