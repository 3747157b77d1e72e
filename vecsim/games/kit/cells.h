// An int8 array of a fixed shape, packed four cells to a word: what a game shows of itself.
#pragma once
#include "games/kit/bits.h"

template <int... Extents>
struct Cells {
  static constexpr int size = (Extents * ...), word_count = (size + 3) / 4;
  u32 words[word_count];  // row-major; cell i is byte i % 4 of word i / 4, from the least significant

  // Both ways of setting combine with what is there by bitwise or: usually, set a cell once.
  void set(int cell, int value) { words[cell / 4] |= u32(u8(value)) << cell % 4 * 8; }

  void set(const Bits<size>& cells, int value) {
    UNROLL
    for (int w = 0; w < word_count; ++w) {
      u32 four = cells.words[w / 8] >> w % 8 * 4 & 15;
      words[w] |= (four * 0x00204081 & 0x01010101) * u8(value);
    }
  }
};
