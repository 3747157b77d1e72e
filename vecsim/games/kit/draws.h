// Draws from the usual distributions, with the meanings of NumPy's and the same bits on every device.
#pragma once
#include "games/kit/math.h"
#include "games/kit/random.h"

namespace vecsim {

// In [0, 1), in steps of 2^-23: the draw's top bits become the fraction of a float between 1 and 2.
inline float uniform(Random& random) { return math::detail::from_bits(0x3f800000 | random.next() >> 9) - 1; }

// Rounding may give `high` itself.
inline float uniform(Random& random, float low, float high) { return low + (high - low) * uniform(random); }

// From `low` up to but without `high`. An empty range gives `low`.
inline i32 integer(Random& random, i32 low, i32 high) {
  u32 count = low < high ? u32(high) - u32(low) : 0;
  u64 scaled = u64(random.next()) * count;
  if (count > 1 << 16) scaled += random.below(count);  // 32 bits alone would favour some of so many values
  return i32(u32(low) + u32(scaled >> 32));
}

// The logarithm is of a number in (0, 1] that uses all 32 bits, so that the tail reaches 22.9.
inline float exponential(Random& random, float scale = 1) {
  return scale * math::abs(math::log((float(random.next()) + 0.5f) * 0x1p-32f));
}

// Box and Muller's method.
inline float normal(Random& random, float mean = 0, float deviation = 1) {
  float radius = math::sqrt(exponential(random, 2));
  return mean + deviation * (radius * math::cos(uniform(random, 0, 2 * math::pi)));
}

namespace detail {

// Walks up the distribution until the draw is spent, or the chances are finer than its steps.
inline i32 small_poisson(Random& random, float mean) {
  float left = uniform(random), chance = math::exp(-mean);
  i32 count = 0;
  while (left >= chance && chance > 0x1p-24f) {
    left -= chance;
    chance *= mean / float(++count);
  }
  return count;
}

// The logarithm of the chance of `mean + excess`, by Stirling's series, arranged so that little cancels.
inline float log_poisson_chance(float mean, float excess) {
  float count = mean + excess, inverse = 1 / count;
  float series = inverse * math::detail::polynomial(inverse * inverse, 1.0f / 12, -1.0f / 360, 1.0f / 1260);
  if (count < 0.5f) return -mean;
  return excess - count * math::log1p(excess / mean) - 0.5f * math::log(2 * math::pi * count) - series;
}

// Transformed rejection, with the constants of W. Hörmann's algorithm PTRS (1993), for means from 10.
// Counts are kept as offsets from the mean, which a float holds exactly. Three tries in four succeed.
inline i32 large_poisson(Random& random, float mean) {
  float whole = math::floor(mean), fraction = mean - whole;
  float b = 0.931f + 2.53f * math::sqrt(mean), a = 0.02483f * b - 0.059f;
  float height = 1.1239f + 1.1328f / (b - 3.4f), squeeze = 0.9277f - 3.6224f / (b - 2);
  for (int tries = 0; tries < 32; ++tries) {
    float u = uniform(random) - 0.5f, v = 1 - uniform(random), edge = 0.5f - math::abs(u);
    float offset = math::floor((2 * a / edge + b) * u + (fraction + 0.43f));
    if (offset < -whole) continue;
    if ((edge >= 0.07f && v <= squeeze) ||
        math::log(v * height / (a / (edge * edge) + b)) <= log_poisson_chance(mean, offset - fraction))
      return i32(whole) + i32(offset);
  }
  return i32(whole);
}

}  // namespace detail

// A mean that is negative or NaN gives 0, and one above 10^9 counts as 10^9.
inline i32 poisson(Random& random, float mean) {
  if (mean >= 10) return detail::large_poisson(random, smaller(mean, 1e9f));
  return detail::small_poisson(random, mean > 0 ? mean : 0);
}

// An index, with a chance in proportion to its weight. Only positive weights count; without one it is -1.
template <class Weights>
i32 choice(Random& random, const Weights& weights, i32 count) {
  auto weight = [&](i32 i) { return larger(0.0f, float(weights[i])); };
  float total = 0, before = 0;
  for (i32 i = 0; i < count; ++i) total += weight(i);
  float target = uniform(random) * smaller(total, 0x1p127f);
  i32 chosen = -1;
  for (i32 i = 0; i < count; ++i) {
    chosen = weight(i) > 0 && before <= target ? i : chosen;
    before += weight(i);
  }
  return chosen;
}

template <class Weight, i32 count>
i32 choice(Random& random, const Weight (&weights)[count]) {
  return choice(random, weights, count);
}

// Fisher and Yates's method, from the last item down.
template <class Items>
void shuffle(Random& random, Items&& items, i32 count) {
  for (i32 last = count - 1; last > 0; --last) {
    i32 other = random.below(last + 1);
    auto item = items[last];
    items[last] = items[other];
    items[other] = item;
  }
}

template <class Item, i32 count>
void shuffle(Random& random, Item (&items)[count]) {
  shuffle(random, items, count);
}

}  // namespace vecsim
