// Ways to look at a grid of 2048.
#pragma once
#include "games/kit/policy.h"

// A hex digit for each cell, row by row from the least significant. Tiles above 32768 count as that.
struct Nibbles {
  u32 top, bottom;  // two rows each

  static Nibbles of(const Game::State& grid) {
    return {pack(grid.words[0], grid.words[1]), pack(grid.words[2], grid.words[3])};
  }

  // Bit 2 of the symmetry transposes, bit 1 then mirrors, and bit 0 flips. It has no branch, so the eight
  // can be lanes of a vector or of a warp.
  Nibbles turned(u32 symmetry) const {
    u32 transposes = -(symmetry >> 2 & 1), mirrors = -(symmetry >> 1 & 1), flips = -(symmetry & 1);
    u32 crossing = (top >> 8 ^ bottom) & 0x00ff00ff & transposes;
    auto turn = [&](u32 rows) {
      rows = swap(rows, 12, 0x0000f0f0 & transposes);
      rows = swap(swap(rows, 4, 0x0f0f0f0f & mirrors), 8, 0x00ff00ff & mirrors);
      return blend(flips, rows << 16 | rows >> 16, rows);
    };
    u32 first = turn(top ^ crossing << 8), second = turn(bottom ^ crossing);
    return {blend(flips, second, first), blend(flips, first, second)};
  }

  // A cell's digit, as the digit at `place` of a number.
  u32 moved(int cell, int place) const {
    u32 rows = cell < 8 ? top : bottom;
    int shift = 4 * (cell % 8 - place);
    return (shift < 0 ? rows << -shift : rows >> shift) & 15 << 4 * place;
  }

 private:
  // Exchanges the bits of the mask with those `distance` above them.
  static u32 swap(u32 bits, int distance, u32 mask) {
    u32 differ = (bits >> distance ^ bits) & mask;
    return bits ^ differ ^ differ << distance;
  }

  static u32 pack(u32 first, u32 second) {
    auto pairs = [](u32 row) {
      row = (row | spread_top_bits(row << 3)) & 0x0f0f0f0f;
      return row | row >> 4;
    };
    u32 mixed = even_bytes(pairs(first), pairs(second));
    return swap(mixed, 8, 0xff00);
  }
};

// All four moves without their new tiles, laid out so that a CPU makes them in one vector.
struct Slides {
  u32 rows[4][Game::actions], tops[Game::actions], bottoms[Game::actions];
  float points[Game::actions];

  explicit Slides(const Game::State& grid) {
    VECSIM_ABREAST
    for (u32 move = 0; move < Game::actions; ++move) {
      Game::State after = grid;
      points[move] = Game::slide(after, move);
      Nibbles packed = Nibbles::of(after);
      tops[move] = packed.top, bottoms[move] = packed.bottom;
      UNROLL
      for (int r = 0; r < 4; ++r) rows[r][move] = after.words[r];
    }
  }

  Game::State afterstate(u32 move) const {
    return {rows[0][move], rows[1][move], rows[2][move], rows[3][move]};
  }
  Nibbles nibbles(u32 move) const { return {tops[move], bottoms[move]}; }
};

// How many times `tile` goes into the sum of the tiles that are at least as large.
inline int stage_of(const Game::State& grid, int tile) {
  int stage = 0;
  UNROLL
  for (int cell = 0; cell < 16; ++cell) stage += (1u << grid.at(cell)) / tile;
  return stage;
}

// Whether a tile is 2 to that power, or larger.
inline bool reaches(const Game::State& grid, int power) {
  u32 top_bits = 0;
  UNROLL
  for (u32 row : grid.words) top_bits |= row + (0x80 - power) * 0x01010101u;
  return top_bits & 0x80808080;
}

// Until no tile reaches `limit`, halves those above the largest value that is missing. The same moves stay
// legal, and the grid becomes one of an earlier part of the game, which a network knows better.
inline Game::State downgraded(Game::State grid, int limit) {
  while (limit && reaches(grid, bit_width(limit) - 1)) {
    u32 present = 0;
    UNROLL
    for (int cell = 0; cell < 16; ++cell) present |= 1 << grid.at(cell);
    u32 missing = ~present & ((1 << (bit_width(present) - 1)) - 1) & ~1;
    if (!missing) break;
    u32 to_top_bit = (0x80 - bit_width(missing)) * 0x01010101;
    UNROLL
    for (u32& row : grid.words) row -= (row + to_top_bit) >> 7 & 0x01010101;
  }
  return grid;
}
