// A fixed-size set of small numbers, such as the legal actions.
#pragma once
#include "games/kit/portable.h"

// Members visit every word rather than index one: a computed index would move the set out of registers.
template <int N>
struct Bits {
  static constexpr int size = N, word_count = (N + 31) / 32;
  u32 words[word_count];  // member i is bit i % 32 of word i / 32; bits from N up are zero

  static constexpr Bits all() {
    Bits result{};
    for (int w = 0; w < word_count; ++w) result.words[w] = N - 32 * w >= 32 ? ~0u : (1u << N % 32) - 1;
    return result;
  }

  // False for any i from N up.
  bool has(u32 i) const {
    u32 word = 0;
    UNROLL
    for (int w = 0; w < word_count; ++w) word = i / 32 == w ? words[w] : word;
    return i32(word << (~i % 32)) < 0;  // as a sign test, GCC can vectorise it
  }

  bool any() const {
    u32 seen = 0;
    UNROLL
    for (int w = 0; w < word_count; ++w) seen |= words[w];
    return seen != 0;
  }

  u32 count() const {
    u32 total = 0;
    if constexpr (is_tiny) {
      total = running_counts() >> 4 * (N - 1) & 15;
    } else {
      UNROLL
      for (int w = 0; w < word_count; ++w) total += popcount(words[w]);
    }
    return total;
  }

  // The member that has `rank` members below it. Needs rank < count().
  u32 nth(u32 rank) const {
    if constexpr (is_tiny) {
      u32 not_yet_past = ((rank + 8) * 0x1111 - running_counts()) >> 3 & 0x1111;
      return not_yet_past * 0x1111 >> 12 & 15;
    } else {
      u32 word = words[0], member = 0;
      UNROLL
      for (int w = 1; w < word_count; ++w) {
        u32 here = popcount(word);
        if (rank >= here) rank -= here, word = words[w], member += 32;
      }
      UNROLL
      for (int half = 16; half > 0; half /= 2) {
        if (half >= N) continue;
        u32 here = popcount(word & ((1u << half) - 1));
        if (rank >= here) rank -= here, word >>= half, member += half;
      }
      return member;
    }
  }

 private:
  // Up to four members are counted by multiplying, which every CPU can do in vectors.
  static constexpr bool is_tiny = N <= 4;

  // Nibble i counts the members up to and including i.
  u32 running_counts() const {
    u32 pairs = (words[0] | words[0] << 6) & 0x0303;
    return ((pairs | pairs << 3) & 0x1111) * 0x1111;
  }
};
