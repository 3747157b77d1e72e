// Rates every placement by a weighted sum of nine features, and plays the best. docs/agents.md defines them.
#pragma once
#include "games/kit/policy.h"

namespace feature {
enum : int {
  landing_height,
  eroded_cells,
  row_transitions,
  column_transitions,
  holes,
  wells,
  hole_depth,
  rows_with_holes,
  diversity,
  number
};
}

// The columns of a stack that fits the well. Where two fit a word, column c shares one with c + words,
// so that neighbouring columns are always in neighbouring words.
class Stack {
 public:
  explicit Stack(const Game::State& state) {
    UNROLL
    for (int w = 0; w < words; ++w)
      filled_[w] = in_well & (state.columns[w] | (is_paired ? state.columns[w + words] << 16 : 0));
  }

  void measure(float (&features)[feature::number]) const {
    u32 row_changes = popcount(~filled_[words - 1] & column << (is_paired ? 16 : 0));
    u32 overhangs = 0, holes = 0, buried = 0, rows_with_holes = 0, covered[words];
    UNROLL
    for (int w = 0; w < words; ++w) {
      u32 filled = filled_[w];
      covered[w] = smeared_down(filled);
      row_changes += popcount(filled ^ left_of(w));
      overhangs += popcount(filled >> 1 & ~filled & in_well);
      holes += popcount(covered[w] & ~filled);
      rows_with_holes |= covered[w] & ~filled;
      buried += popcount(filled & (filled + floor));  // adding clears the run that stands on the floor
    }
    features[feature::row_transitions] = row_changes;
    features[feature::column_transitions] = Game::width + 2 * overhangs;
    features[feature::holes] = holes;
    features[feature::wells] = wells();
    features[feature::hole_depth] = buried;
    features[feature::rows_with_holes] =
        popcount(column & (rows_with_holes | (is_paired ? rows_with_holes >> 16 : 0)));
    features[feature::diversity] = diversity(covered);
  }

 private:
  static constexpr bool is_paired = Game::height <= 12 && Game::width % 2 == 0;
  static constexpr int words = is_paired ? Game::width / 2 : Game::width;
  static constexpr u32 column = (1u << Game::height) - 1, floor = is_paired ? 0x10001 : 1,
                       in_well = column * floor;

  // The walls count as filled.
  u32 left_of(int w) const {
    return w > 0 ? filled_[w - 1] : column | (is_paired ? filled_[words - 1] << 16 : 0);
  }
  u32 right_of(int w) const {
    return w + 1 < words ? filled_[w + 1] : is_paired ? column << 16 | filled_[0] >> 16 : column;
  }

  static u32 smeared_down(u32 cells) {
    UNROLL
    for (int rows = 1; rows < Game::height; rows *= 2) cells |= cells >> rows & (column >> rows) * floor;
    return cells;
  }

  // Drops a marker from each well cell, and counts the empty cells that the markers visit.
  u32 wells() const {
    u32 markers[words], total = 0, moving;
    UNROLL
    for (int w = 0; w < words; ++w) markers[w] = left_of(w) & right_of(w) & ~filled_[w];
    do {
      moving = 0;
      UNROLL
      for (int w = 0; w < words; ++w) {
        total += popcount(markers[w]);
        moving |= markers[w] = markers[w] >> 1 & ~filled_[w] & in_well;
      }
    } while (moving);
    return total;
  }

  static u32 diversity(const u32 (&covered)[words]) {
    auto height_of = [&](int c) { return popcount(covered[c % words] & column << c / words * 16); };
    u32 seen = 0;
    UNROLL
    for (int c = 1; c < Game::width; ++c) seen |= 1u << smaller<u32>(height_of(c) - height_of(c - 1) + 2, 5);
    return popcount(seen & 31);
  }

  u32 filled_[words];
};

struct Controller : PolicyDefaults {
  static constexpr bool always_legal = true;
  static constexpr u64 effort = 100;

  // Placements that lose come last, and of equals the lowest action wins.
  static u32 best_placement(const Position& position, const float (&weights)[feature::number]) {
    u32 best = position.legal.nth(0);
    float best_worth = 0;
    bool has_best = false;
    for (u64 left = position.legal.word(0) | u64(position.legal.word(1)) << 32; left; left &= left - 1) {
      u32 action = u32(left) ? lowest_bit(u32(left)) : 32 + lowest_bit(u32(left >> 32));
      Game::State state = position.state;
      Game::Landing landing = Game::drop(state, action);
      float features[feature::number];
      features[feature::landing_height] = landing.row + 0.5f * (piece_height(landing.shape) - 1);
      u32 piece_rows = landing.full_rows >> landing.row;
      features[feature::eroded_cells] = popcount(piece_rows) * popcount(landing.shape & piece_rows * 0x1111);
      for (u32 rows = landing.full_rows; rows;) rows = Game::clear_lowest(state, rows);
      Stack(state).measure(features);

      float worth = 0;
      UNROLL
      for (int f = 0; f < feature::number; ++f)
        if (weights[f] != 0) worth += weights[f] * features[f];  // so a constant zero costs nothing
      if (!Game::overflows(state) && (!has_best || worth > best_worth))
        best = action, best_worth = worth, has_best = true;
    }
    return best;
  }

 private:
  static int piece_height(u32 shape) {
    return 1 + bool(shape & 0xeeee) + bool(shape & 0xcccc) + bool(shape & 0x8888);
  }
};
