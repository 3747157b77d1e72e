// An n-tuple network: a grid's value is a sum of weights, one per tuple of six cells and symmetry.
//
// The parameters are a table of 16^6 weights for each tuple. Temporal coherence keeps two sums for each
// weight, which follow all the tables. All games share them, and write them without locks.
#pragma once
#include "games/kit/policy.h"

// A hex digit per cell, counted row by row. Yeh's four tuples, and Matsuzaki's eight.
constexpr u32 cells_of_tuple(int tuples, int tuple) {
  constexpr u32 four[] = {0x012345, 0x456789, 0x012456, 0x45689a};
  constexpr u32 eight[] = {0x012456, 0x456789, 0x012345, 0x234569, 0x01259a, 0x345678, 0x134567, 0x01489a};
  return tuples == 4 ? four[tuple] : eight[tuple];
}

// The weights that one grid selects. All are read before any is used, so that the cache misses overlap.
template <int tuples>
class Reading {
 public:
  static constexpr u32 table_size = 1 << 24, weight_count = tuples * table_size;
  float value = 0;

  // A reading that will be pulled must be fresh, or it would undo other games' updates.
  Reading(Game::State grid, float* parameters, bool fresh) : parameters_(parameters) {
    UNROLL
    for (u32& row : grid.words) row = capped(row);
    UNROLL
    for (int side = 0; side < 2; ++side, grid = transposed(grid)) {
      u32 rows[4], mirrored[4];
      UNROLL
      for (int r = 0; r < 4; ++r)
        rows[r] = nibbles(grid.words[r]), mirrored[r] = nibbles(reversed_bytes(grid.words[r]));
      select(4 * side, rows[0], rows[1], rows[2]);
      select(4 * side + 1, rows[3], rows[2], rows[1]);
      select(4 * side + 2, mirrored[0], mirrored[1], mirrored[2]);
      select(4 * side + 3, mirrored[3], mirrored[2], mirrored[1]);
    }
    UNROLL
    for (int f = 0; f < features; ++f)
      weights_[f] = fresh ? racing_load(parameters + indices_[f]) : cached_load(parameters + indices_[f]);
    UNROLL
    for (int f = 0; f < features; ++f) value += weights_[f];
  }

  // Moves the value by `rate` of the way to the target.
  void pull(float target, float rate) const {
    float change = rate / features * (target - value);
    UNROLL
    for (int f = 0; f < features; ++f) racing_store(parameters_ + indices_[f], weights_[f] + change);
  }

  // The same, but each weight slows down as its errors cancel out: by |their sum| / the sum of their sizes.
  void pull_coherently(float target, float rate) const {
    constexpr int at_once = 16;  // more would not fit a GPU's registers
    FloatPair* sums = reinterpret_cast<FloatPair*>(parameters_ + weight_count);
    float error = target - value, change = rate / features * error;
    UNROLL
    for (int first = 0; first < features; first += at_once) {
      FloatPair read[at_once];
      UNROLL
      for (int i = 0; i < at_once; ++i) read[i] = racing_load(sums + indices_[first + i]);
      UNROLL
      for (int i = 0; i < at_once; ++i) {
        auto [errors, sizes] = read[i];
        float coherence = sizes > 0 ? magnitude(errors) / sizes : 1;
        racing_store(parameters_ + indices_[first + i], weights_[first + i] + coherence * change);
        racing_store(sums + indices_[first + i], {errors + error, sizes + magnitude(error)});
      }
    }
  }

 private:
  static constexpr int features = 8 * tuples;

  // No tuple reaches the fourth row.
  template <int tuple = 0>
  void select(int symmetry, u32 first, u32 second, u32 third) {
    constexpr u32 cells = cells_of_tuple(tuples, tuple);
    u64 grid = first | second << 16 | u64(third) << 32;
    u32 index = tuple * table_size;
    UNROLL
    for (int place = 0; place < 6; ++place)
      index |= u32(grid >> 4 * ((cells >> 4 * (5 - place) & 15) - place)) & 15 << 4 * place;
    indices_[symmetry * tuples + tuple] = index;
    if constexpr (tuple + 1 < tuples) select<tuple + 1>(symmetry, first, second, third);
  }

  // Tiles above 32768 share its entries.
  static u32 capped(u32 row) { return (row | spread_top_bits(row << 3)) & 0x0f0f0f0f; }

  static u32 nibbles(u32 row) {
    u32 pairs = (row | row >> 4) & 0x00ff00ff;
    return (pairs | pairs >> 8) & 0xffff;
  }

  float* parameters_;
  u32 indices_[features];
  float weights_[features];
};
