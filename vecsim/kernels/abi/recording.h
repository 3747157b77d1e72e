// The one argument of `record`, and what it reports of a finished game.
#pragma once
#include "kernels/abi/numbers.h"

// Every type that a caller may bring fits a double, as far as the history's range goes.
using Score = SCORE;
using Measure = double;
constexpr int own_measures = MEASURE_COUNT, measure_count = own_measures;
constexpr bool may_wrap = false;

#include "kernels/sinks/history.h"

struct Numbers : Integers {
  NumberKind kind;

  double value_of(u64 bits) const { return float_of<double>(bits, width, kind); }

  // Returns the bits that were there.
  u64 take(u32 i) const {
#ifdef __CUDACC__
    // A store behind a load that is still missing the cache made the kernel 6 times slower than this.
    if (width == 4) return atomicExch(&at<u32>(i), 0u);
    if (width == 8) return atomicExch(&at<u64>(i), 0ull);
#endif
    u64 bits = bits_at(i);
    with_width([&](auto zero) { at<decltype(zero)>(i) = zero; });
    return bits;
  }

  // A float is zero whatever its sign.
  template <class Bits>
  bool is_set(Bits bits) const {
    return sizeof bits > 1 && kind >= NumberKind::as_float ? Bits(bits << 1) : bits;
  }
};

struct Recording {
  u32 games, reset;
  History history;
  Numbers scores, flags, turns;  // The turns' data is null if they are not known.
  Numbers measures[MAX_MEASURES];

  // Any two of the caller's arrays may be one, so each value is read before it is reset.
  Report report(u32 game) const {
    Report report = {{}, terminated, game};
    read_measures(report);
    u64 score_bits = reset ? scores.take(game) : scores.bits_at(game);
    double score = scores.value_of(score_bits);
    report.score = has_floats ? score : as_i32(score, -0x1p31, column::score);
    if (turns.data) {
      u64 bits = !reset ? turns.bits_at(game) : turns.data == scores.data ? score_bits : turns.take(game);
      report.turns = as_i32(turns.value_of(bits), 0, column::turns);
    }
    history.head->screen(report);
    return report;
  }

 private:
  template <class Target>
  void read_measures(Target& report) const {
    if constexpr (measure_count > 0) {
      UNROLL
      for (int i = 0; i < measure_count; ++i)
        report.bits[i] = bits_as<u64>(measures[i].value_of(measures[i].bits_at(report.game)));
    }
  }

  i32 as_i32(double value, double least, int which) const {
    if (least <= value && value <= largest_i32 && value == i32(value)) return value;
    count_atomically(history.head->overflows[which]);
    return 0;
  }
};
