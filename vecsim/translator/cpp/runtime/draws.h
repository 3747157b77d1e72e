// Draws in doubles and 64-bit integers, with the meanings of NumPy's and the same bits on every device.
#pragma once
#include "games/kit/random.h"
#include "translator/cpp/runtime/doubles.h"

namespace vecsim::f64 {
namespace detail {

// In (0, 1]. It uses all 64 bits, so that it is finest near 0, from where the tails are drawn.
inline double fine_uniform(Random& random) {
  u64 word = random.next_wide();
  return share_of(1, word >> 12) + (share_of(0x1p-52, word << 40) + 0x1p-65);
}

}  // namespace detail

// In [0, 1), in steps of 2^-53.
inline double uniform(Random& random) {
  u64 word = random.next_wide();
  return detail::share_of(1, word >> 12) + (word & 1 << 11 ? 0x1p-53 : 0);
}

// In [0, count), where 0 stands for 2^64. The count is multiplied by a fraction of 128 bits, so no chance is
// off by more than one part in 2^64.
inline u64 below(Random& random, u64 count) {
  u64 word = random.next_wide();
  detail::Words product = detail::full_product(word, count);
  u64 low = product.low + detail::full_product(random.next_wide(), count).high;
  return count ? product.high + (low < product.low) : word;
}

inline double exponential(Random& random) {
  return abs(rounded(detail::wide_log(detail::fine_uniform(random))));
}

// Box and Muller's method.
inline double normal(Random& random) {
  using namespace detail;
  double radius = sqrt(2 * exponential(random));
  u64 word = random.next_wide();
  return radius * sine({word >> 62, half_pi() * (share_of(1, word) - (0.5 - 0x1p-53))});
}

namespace detail {

// Walks up a distribution whose chance of 0 is e^log_first, while the draw lies in the tail that is left.
// `growth(count)` is the chance of a count over that of the one before.
template <class Growth>
i64 inverted(Random& random, double log_first, Growth growth) {
  double draw = fine_uniform(random), chance = exp(log_first), tail = -expm1(log_first);
  i32 count = 0;
  for (; draw <= tail && count < 100; tail -= chance) {
    chance *= growth(count + 1);
    if (chance < 0x1p-70) break;  // what is left of the tail is the error of rounding
    ++count;
  }
  return count;
}

// A mean with more bits than a double has.
struct Mean {
  i64 whole;
  double fraction;
};

// The logarithm of the chance that Poisson's distribution gives a count, arranged so that little cancels.
inline double log_poisson_chance(Mean of, i64 whole_count) {
  double mean = double(of.whole) + of.fraction, count = double(whole_count);
  if (whole_count < 16) {
    double power = 1, factorial = 1;
    for (i32 i = 1; i <= whole_count; ++i) power *= mean, factorial *= i;
    return log(power / factorial) - mean;
  }
  double excess = double(whole_count - of.whole) - of.fraction, ratio = excess / (count + mean);
  double series = polynomial(ratio * ratio, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13);
  double deviance = abs(ratio) < 0.05 ? ratio * (excess + count * ratio * ratio * series)
                                      : count * log1p(excess / mean) - excess;
  double stirling = polynomial(1 / (count * count), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                               -691.0 / 360360);
  return -deviance - stirling / count - 0.5 * log(6.283185307179586 * count);
}

// The curve above a distribution in W. Hörmann's transformed rejection (1993), in his letters.
struct Hat {
  double a, b, centre, height, squeeze;
};

// A count from 0 to `most`. The hat's centre is an offset from `whole`, so that a double holds it exactly.
// Each try succeeds about seven times in ten or more, so all of them fail less than once in 2^100 draws.
template <class LogChance>
i64 by_rejection(Random& random, Hat hat, i64 whole, i64 most, LogChance log_chance) {
  // The published constants for Poisson's distribution miss it by up to 0.6% at some small means.
  hat.height *= 1.01, hat.squeeze *= 0.98;
  for (int tries = 0; tries < 64; ++tries) {
    double u = uniform(random) - 0.5, v = fine_uniform(random), edge = 0.5 - abs(u);
    double offset = floor((2 * hat.a / edge + hat.b) * u + hat.centre);
    if (!(abs(offset) < 0x1p62) || i64(offset) < -whole || i64(offset) > most - whole) continue;
    i64 count = whole + i64(offset);
    if (edge >= 0.07 && v <= hat.squeeze) return count;
    if (log(v * hat.height / (hat.a / (edge * edge) + hat.b)) <= log_chance(count)) return count;
  }
  return whole;
}

}  // namespace detail

// The mean is not negative, and under 2^63. Means from 10 use the constants of Hörmann's algorithm PTRS.
inline i64 poisson(Random& random, double mean) {
  using namespace detail;
  if (!(mean >= 10)) return inverted(random, -mean, [&](i32 count) { return mean / count; });
  mean = smaller(mean, 0x1p63 - 0x1p10);
  Mean parts = {i64(mean), mean - floor(mean)};
  double b = 0.931 + 2.53 * sqrt(mean);
  Hat hat = {0.02483 * b - 0.059, b, parts.fraction + 0.43, 1.1239 + 1.1328 / (b - 3.4),
             0.9277 - 3.6224 / (b - 2)};
  return by_rejection(random, hat, parts.whole, ~sign_bit,
                      [&](i64 count) { return log_poisson_chance(parts, count); });
}

namespace detail {

// For a chance of at most a half. Means from 10 use the constants of Hörmann's algorithm BTRS.
inline i64 rare_successes(Random& random, i64 trials, double chance) {
  Wide mean = normalised(quick_sum(double(trials >> 32) * 0x1p32, double(u32(trials))) * chance);
  if (!(mean.high >= 10)) {
    double odds = chance / (1 - chance);
    return inverted(random, double(trials) * log1p(-chance),
                    [&](i32 count) { return odds * double(trials - count + 1) / count; });
  }
  double rest = mean.high - floor(mean.high) + mean.low;
  Mean wins = {i64(mean.high) + i64(floor(rest)), rest - floor(rest)},
       losses = {trials - wins.whole, -wins.fraction};
  // The chances are in proportion to those of two independent Poisson counts that add up to the trials.
  auto log_weight = [&](i64 count) {
    return log_poisson_chance(wins, count) + log_poisson_chance(losses, trials - count);
  };
  i64 mode = wins.whole + (wins.fraction + chance >= 1);
  double deviation = sqrt(mean.high * (1 - chance)), b = 1.15 + 2.53 * deviation;
  Hat hat = {0.0248 * b - 0.0873 + 0.01 * chance, b, wins.fraction + 0.5, (2.83 + 5.1 / b) * deviation,
             0.92 - 4.2 / b};
  return by_rejection(random, hat, wins.whole, trials,
                      [&](i64 count) { return log_weight(count) - log_weight(mode); });
}

}  // namespace detail

// The trials are not negative, and the chance is from 0 to 1.
inline i64 binomial(Random& random, i64 trials, double chance) {
  i64 count = detail::rare_successes(random, trials, smaller(chance, 1 - chance));
  return chance > 0.5 ? trials - count : count;
}

}  // namespace vecsim::f64
