// The history's format and arithmetic, shared by every kernel that records. history/buffer.py reads it.
//
// All of it is integer sums and maxima, so the order in which games report cannot change a bit. Whoever
// includes this has defined `Score`, `Measure`, `may_wrap`, `measure_count` and `own_measures`.
#pragma once
#include "kernels/rules/traits.h"

// What happened to a game on one step.
enum Event : u32 {
  terminated = 1,
  truncated = 2,
  illegal = 4,
  waited = 8,                    // its episode had ended earlier, so it did not move
  at_limit = 16,                 // it reached max_turns, whether or not the rules ended it too
  not_finite = 32,               // a reward was NaN or infinite
  forfeit = 64,                  // the opponent played an illegal action
  wrapped = 1u << 31,            // its score left the range of an i32; this is the bit in which that shows
  other_wrapped = wrapped >> 1,  // a further player's score did, which is one of the measures
  ended = terminated | truncated,
};

constexpr bool has_floats = Score(0.5) != 0;

// A float is summed as a multiple of 2^-32, which is exact from 2^-9 up, and must be within the range of an
// i32.
inline i64 fixed_point(float value) { return value * 0x1p32f; }
inline i64 fixed_point(double value) { return value * 0x1p32; }
inline i64 fixed_point(i32 value) { return i64(value) * 0x100000000; }
inline bool is_in_range(float value) { return magnitude(value) < 0x1p31f; }
inline bool is_in_range(double value) { return -0x1p31 < value && value < 0x1p31; }
inline bool is_in_range(i32) { return true; }

template <class Number>
bool is_finite(Number value) {
  return value - value == 0;
}

// An integer that sorts as the score does.
inline i32 rank_of(i32 score) { return score; }
inline i32 rank_of(float score) { return bits_as<i32>(score) ^ (bits_as<i32>(score) >> 31 & largest_i32); }
inline i32 rank_of(double score) { return rank_of(float(score)); }

// The game's own measures, and then the further players' scores, each in the low bits of its word.
template <int count>
struct Measured {
  using Further = Either<count == own_measures, Measure, Score>;
  Either<sizeof(Measure) == 8 || sizeof(Further) == 8, u64, u32> bits[count];

  template <int number, class Value>
  void set_measures(int first, const Value* values) {
    if constexpr (sizeof(Value) == sizeof bits[0])
      copy_bytes(bits + first, values, number * sizeof(Value));
    else
      each_index<number>([&](int i) { bits[first + i] = bits_as<u32>(values[i]); });
  }

  void clear_measure(int i) { bits[i] = 0; }

  template <class Visit>
  void each_measure(Visit visit) const {
    UNROLL
    for (int i = 0; i < count; ++i)
      i < own_measures ? visit(i, bits_as<Measure>(bits[i])) : visit(i, bits_as<Further>(bits[i]));
  }
};

template <>
struct Measured<0> {
  void clear_measure(int) {}

  template <class Visit>
  void each_measure(Visit) const {}
};

struct alignas(16) Report : Measured<measure_count> {
  u32 events, game;
  Score score;
  i32 turns;

  template <class Test>
  bool all_values(Test test) const {
    bool all = test(score);
    each_measure([&](int, auto value) { all &= test(value); });
    return all;
  }
};

// `best` and `worst` combine by maximum, and the others add up. So that under 2^31 games pass no 2^63, a sum
// has a field for every 32 bits of its terms. A row of zeros is empty.
namespace field {
enum : int { count, sum, turns, squares_low, squares_high, truncated, illegal, best, worst, usual };
// Only float scores have these, in units of 2^-32, 2^-32 and 2^-64.
enum : int { sum_fraction = usual, squares_fraction, squares_rest };
// Then each measure's whole part and its fraction.
constexpr int measures = usual + (has_floats ? 3 : 0), number = measures + 2 * measure_count;

constexpr bool is_count(int which) { return which == count || which == truncated || which == illegal; }
constexpr bool is_sum(int which) { return which != best && which != worst; }
}  // namespace field

// Wider rows make shorter launches, which need the same room. `Layout.launch_steps` says the same in Python.
constexpr int launch_steps(int usual_steps) { return usual_steps * field::usual / field::number; }

struct Row {
  u64 fields[field::number];

  // One maximum finds the extreme, and on a tie the lowest index:
  //   | 63  rank + 2^31  32 | 31  ~game  0 |
  static u64 as_best(i32 rank, u32 game) { return u64(u32(rank) ^ 0x80000000) << 32 | ~game; }
  static u64 as_worst(i32 rank, u32 game) { return as_best(~rank, game); }

  static Row of(const Report& report) {
    Row row{};
    row.fields[field::illegal] = (report.events & illegal) != 0;
    if (report.events & ended) {
      row.fields[field::count] = 1;
      row.set_score(report.score);
      row.fields[field::turns] = u32(report.turns);
      row.fields[field::truncated] = (report.events & truncated) != 0;
      row.fields[field::best] = as_best(rank_of(report.score), report.game);
      row.fields[field::worst] = as_worst(rank_of(report.score), report.game);
      report.each_measure([&](int i, auto value) {
        row.set_halves(field::measures + 2 * i, field::measures + 2 * i + 1, fixed_point(value));
      });
    }
    return row;
  }

 private:
  void set(int which, u64 value) { fields[which] = value; }
  void set_halves(int high, int low, i64 value) { set(high, value >> 32), set(low, u32(value)); }

  void set_score(i32 score) {
    fields[field::sum] = i64(score);
    set_halves(field::squares_high, field::squares_low, i64(score) * score);
  }

  // A score that is too large spoils only the sums, so it still counts among the extremes.
  template <class Float>
  void set_score(Float score) {
    i64 fixed = fixed_point(is_in_range(score) ? score : 0);
    set_halves(field::sum, field::sum_fraction, fixed);
    u64 size = fixed < 0 ? -fixed : fixed, whole = size >> 32, fraction = u32(size);
    u64 low = fraction * fraction, middle = 2 * whole * fraction + (low >> 32);
    set_halves(field::squares_high, field::squares_low, whole * whole + (middle >> 32));
    set(field::squares_fraction, u32(middle)), set(field::squares_rest, u32(low));
  }
};

// A field over the whole run: a signed 128-bit sum, or an extreme (low) and its step (high).
struct Total {
  u64 low, high;

  void fold(int which, u64 value, u64 step) {
    if (field::is_sum(which)) {
      low += value;
      high += (low < value) + (i64(value) >> 63);
    } else if (low == 0 ? value != 0 : value >> 32 > low >> 32) {  // an equal score keeps the earlier step
      low = value, high = step;
    }
  }
};

inline void add_atomically(Row& row, u32 which, u64 value) {
  if (value)
    field::is_sum(which) ? atomic_add(row.fields + which, value) : atomic_max(row.fields + which, value);
}

inline void merge_atomically(Row& shared, const Row& row) {
  UNROLL
  for (int which = 0; which < field::number; ++which) add_atomically(shared, which, row.fields[which]);
}

inline void count_atomically(u64& counter) { atomic_add(&counter, 1); }

// A value that is too large spoils its own column, and no other.
namespace column {
enum : int { score, turns, measures, number = measures + measure_count };
}

struct HistoryHead {
  u64 steps;   // rows written
  u64 folded;  // rows that `totals` covers: all but those of the last launch, and perhaps one more
  Total totals[field::number];
  // These are too rare to have a field in every row. `Totals` in history/rows.py says what they count.
  u64 wraps, non_finite, excluded, forfeits, overflows[column::number];
  u64 clocks[MAX_BLOCKS];  // a copy of `steps` for each GPU block, which only that block reads

  void count_wraps(u32 events) {
    if (!may_wrap || DRY_RUN || !(events & (wrapped | other_wrapped))) return;
    count_atomically(wraps);
    if (events & wrapped) count_atomically(overflows[column::score]);
    for (int i = own_measures; events & other_wrapped && i < measure_count; ++i)
      count_atomically(overflows[column::measures + i]);
  }

  // Makes a report fit to be summed. An episode with a NaN or an infinity is left out altogether.
  void screen(Report& report) {
    if (!(report.events & ended) || report.all_values([](auto value) { return is_in_range(value); })) return;
    if (!report.all_values([](auto value) { return is_finite(value); })) {
      report.events &= ~ended;
      return count_atomically(excluded);
    }
    if (!is_in_range(report.score)) count_atomically(overflows[column::score]);
    report.each_measure([&](int i, auto value) {
      if (!is_in_range(value)) count_atomically(overflows[column::measures + i]), report.clear_measure(i);
    });
  }
};

// Atomics on one cache line take turns.
struct alignas(128) Tributary : Row {};

struct History {
  HistoryHead* head;
  Row* ring;  // between launches, the MAX_LAUNCH_STEPS rows that come next are zero
  u64 capacity;
  u64 clocks;  // how many of the head's are in use: no launch has more blocks

  // So many warps' atomics on one row would have to take turns. A large `step` on a GPU therefore spreads
  // them over some tributaries, which the next launch empties into that step's row. Even and odd steps have
  // their own.
  Tributary* tributaries;
  u64 tributary_count;  // of one step: a power of two, or zero

  Row& row(u64 index) const { return ring[index % capacity]; }
  Tributary* tributaries_of(u64 index) const { return tributaries + index % 2 * tributary_count; }

  // The rows before this are complete when a launch begins.
  u64 complete_rows(u64 now, u64 folded) const { return tributary_count && now > folded ? now - 1 : now; }

  // The bookkeeping of a launch of `steps` steps, shared out among `workers`: folds the rows of the
  // launch before, and clears rows for the one after. It touches no row that this launch writes.
  void tidy(u32 steps, u32 worker, u32 workers) const {
    u64 now = head->steps, folded = head->folded, stop = complete_rows(now, folded);
    for (int which = worker; which < field::number; which += workers) {
      Total total = head->totals[which];
      for (u64 index = folded, place = folded % capacity; index < stop; ++index) {
        total.fold(which, ring[place].fields[which], index + 1);
        if (++place == capacity) place = 0;
      }
      head->totals[which] = total;
    }
    for (u32 t = worker; t < steps; t += workers) row(now + MAX_LAUNCH_STEPS + t) = {};
  }

  // Called once, after every worker has left `tidy`.
  void advance(u64 now, u32 steps) const {
    head->folded = complete_rows(now, head->folded), head->steps = now + steps;
  }
};
