// Learns 2048 while it plays: TD(0) on afterstates, with an n-tuple network.
//
// An afterstate is the grid after a slide, before the new tile. The policy plays the move with the most
// points plus value, and pulls the previous afterstate's value towards that.
#pragma once
#include "policies/2048/kit/network.h"

HINT(batch, 8192, 0, 128);  // small, as it learns from finished games

struct Policy : PolicyDefaults {
  OPTION(int, tuples, 4, 4, 8);
  OPTION(int, coherence, 0, 0, 1);                   // 1 learns by temporal coherence
  OPTION(float, rate, 0.1 + 0.9 * coherence, 0, 1);  // split over the weights read; 0 freezes them
  OPTION(int, depth, 1, 1, 4);                       // moves that expectimax looks ahead, this one included
  static_assert(tuples == 4 || tuples == 8, "the option tuples must be 4 or 8");

  static constexpr u64 parameter_count = Reading<tuples>::weight_count * (coherence ? 3 : 1);
  static constexpr bool always_legal = true, learns = rate > 0;
  static constexpr u64 effort = 8 * tuples << 5 * (depth - 1);

  struct Memory {
    Game::State afterstate;
    i32 turn;  // that it led into; 0 before the first move
  };

  static u32 choose(const Position& position, Random&, float* parameters, Memory& memory) {
    Choice best = best_move<depth>(position.state, position.legal, parameters);
    if (position.turns > 0 && position.turns == memory.turn) pull(memory.afterstate, best.worth, parameters);
    memory = {best.afterstate, position.turns + 1};
    return best.move;
  }

  static void learn(const Position&, Outcome outcome, float* parameters, Memory& memory) {
    if (outcome.over) pull(memory.afterstate, 0, parameters);
  }

 private:
  struct Choice {
    u32 move;
    float worth;
    Game::State afterstate;
  };

  // With no legal move, the worth is 0.
  template <int moves_ahead>
  static Choice best_move(const Game::State& grid, Legal legal, float* parameters) {
    Choice best{Game::actions, 0, {}};
    for (u32 left = legal.words[0]; left; left &= left - 1) {
      Choice choice{u32(lowest_bit(left)), 0, grid};
      choice.worth = Game::slide(choice.afterstate, choice.move);
      choice.worth += value_of<moves_ahead - 1>(choice.afterstate, parameters);
      if (best.move == Game::actions || choice.worth > best.worth) best = choice;
    }
    return best;
  }

  template <int moves_ahead>
  static float value_of(const Game::State& afterstate, float* parameters) {
    if constexpr (moves_ahead == 0) {
      return Reading<tuples>(afterstate, parameters, false).value;
    } else {
      u32 spawns = 0;  // for each empty cell, a bit for a 2 and one for a 4
      UNROLL
      for (int cell = 0; cell < 16; ++cell) spawns |= afterstate.at(cell) ? 0 : 3u << 2 * cell;
      float total = 0;
      for (u32 left = spawns; left; left &= left - 1) {
        u32 cell = lowest_bit(left) / 2, exponent = lowest_bit(left) % 2 + 1;
        Game::State grid = afterstate;
        grid.set(Bits<16>::of(cell), exponent);
        float odds = exponent == 1 ? 0.9f : 0.1f;
        total += odds * best_move<moves_ahead>(grid, Game::legal(grid), parameters).worth;
      }
      return total / (popcount(spawns) / 2);
    }
  }

  static void pull(const Game::State& afterstate, float target, float* parameters) {
    if constexpr (rate > 0) {
      Reading<tuples> reading(afterstate, parameters, true);
      coherence ? reading.pull_coherently(target, rate) : reading.pull(target, rate);
    }
  }
};
