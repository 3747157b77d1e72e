// Learns 2048 while it plays: TD(0) on afterstates, with Yeh's network of four 6-tuples.
//
// An afterstate is the grid after a slide, before the new tile. Its value is the sum of 32 weights: one
// per tuple and symmetry. The policy plays the move with the most points plus value, and pulls the
// previous afterstate's value towards that. All games share the weights and write them without locks.
#pragma once
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  OPTION(float, rate, 0.1, 0, 1);  // split over the 32 weights; 0 freezes them

  static constexpr int tuples = 4, symmetries = 8, features = tuples * symmetries;
  static constexpr u32 table_size = 1 << 24;  // six cells of four bits
  static constexpr u64 parameter_count = tuples * table_size;
  static constexpr bool always_legal = true;

  struct Memory {
    Game::State afterstate;
    i32 turn;  // that it led into; 0 before the first move
  };

  static u32 choose(const Position& position, Random&, float* weights, Memory& memory) {
    u32 best_move = Game::actions;
    float best_worth = 0;
    Game::State best_afterstate{};
    for (u32 move = 0; move < Game::actions; ++move) {
      if (!position.legal.has(move)) continue;
      Game::State afterstate = position.state;
      float points = Game::slide(afterstate, move);
      float worth = points + Features(afterstate, weights).value;
      if (best_move == Game::actions || worth > best_worth)
        best_move = move, best_worth = worth, best_afterstate = afterstate;
    }
    if (position.turns > 0 && position.turns == memory.turn) pull(memory.afterstate, best_worth, weights);
    memory = {best_afterstate, position.turns + 1};
    return best_move;
  }

  static void learn(const Position&, Outcome outcome, float* weights, Memory& memory) {
    if (outcome.over) pull(memory.afterstate, 0, weights);
  }

 private:
  // The weights that a grid selects. All are read before any is used, so that the cache misses overlap.
  struct Features {
    u32 indices[features];
    float weights[features], value = 0;

    Features(Game::State grid, const float* table) {
      UNROLL
      for (u32& row : grid.words) row = capped(row);
      UNROLL
      for (int side = 0; side < 2; ++side, grid = transposed(grid)) {
        u32 rows[4], mirrored[4];
        UNROLL
        for (int r = 0; r < 4; ++r)
          rows[r] = nibbles(grid.words[r]), mirrored[r] = nibbles(reversed_bytes(grid.words[r]));
        u32* four_symmetries = indices + side * 4 * tuples;
        select(four_symmetries, rows[0], rows[1], rows[2]);
        select(four_symmetries + tuples, rows[3], rows[2], rows[1]);
        select(four_symmetries + 2 * tuples, mirrored[0], mirrored[1], mirrored[2]);
        select(four_symmetries + 3 * tuples, mirrored[3], mirrored[2], mirrored[1]);
      }
      UNROLL
      for (int f = 0; f < features; ++f) weights[f] = racing_load(table + indices[f]);
      UNROLL
      for (int f = 0; f < features; ++f) value += weights[f];
    }
  };

  // The tuples, as cells of the first three rows: 012345, 456789, 012456 and 45689a.
  static void select(u32* indices, u32 first, u32 second, u32 third) {
    indices[0] = first | (second & 0xff) << 16;
    indices[1] = table_size | second | (third & 0xff) << 16;
    indices[2] = 2 * table_size | (first & 0xfff) | (second & 0xfff) << 12;
    indices[3] = 3 * table_size | (second & 0xfff) | (third & 0xfff) << 12;
  }

  // Tiles above 32768 share its entries.
  static u32 capped(u32 row) { return (row | spread_top_bits(row << 3)) & 0x0f0f0f0f; }

  static u32 nibbles(u32 row) {
    u32 pairs = (row | row >> 4) & 0x00ff00ff;
    return (pairs | pairs >> 8) & 0xffff;
  }

  static void pull(const Game::State& afterstate, float target, float* table) {
    if constexpr (rate > 0) {
      Features read(afterstate, table);
      float change = rate / features * (target - read.value);
      UNROLL
      for (int f = 0; f < features; ++f) racing_store(table + read.indices[f], read.weights[f] + change);
    }
  }
};
