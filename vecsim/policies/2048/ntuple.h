// Learns 2048 while it plays: TD on afterstates, with an n-tuple network.
//
// An afterstate is the grid after a slide, before the new tile. The policy plays the move with the most
// points plus value, and pulls the previous afterstate's value towards that.
#pragma once
#include "policies/2048/kit/network.h"
#include "policies/2048/kit/trail.h"

HINT(batch, 8192, 0, 128);  // small, as it learns from finished games

struct Policy : PolicyDefaults, vecsim::Teamwork {
  OPTION(int, tuples, 4, 4, 8);
  OPTION(int, coherence, 0, 0, 1);                   // 1 learns by temporal coherence
  OPTION(float, rate, 0.1 + 0.9 * coherence, 0, 1);  // split over the weights read; 0 freezes them
  OPTION(float, trace, 0, 0, 1);                     // the lambda of TD(lambda)
  OPTION(int, depth, 1, 1, 4);                       // moves that expectimax looks ahead, this one included
  OPTION(int, optimism, 0, 0, 10000000);             // the value of every grid before any learning
  OPTION(int, stages, 1, 1, 16);                     // of the game, each with a network
  OPTION(int, stage_tile, 4096, 16, 65536);          // each further one of these begins a stage
  OPTION(int, downgrade, 0, 0, 131072);              // grids with this tile are played as smaller ones
  static_assert(tuples == 4 || tuples == 8, "the option tuples must be 4 or 8");
  static_assert(!(stage_tile & (stage_tile - 1)), "the option stage_tile must be a power of two");
  static_assert(!(downgrade & (downgrade - 1)), "the option downgrade must be 0 or a power of two");

  static constexpr u64 stage_size = u64(tuples) * table_size * (coherence ? 3 : 1);
  static constexpr u64 parameter_count = stages * stage_size;
  static constexpr bool always_legal = true, learns = rate > 0;
  static constexpr u64 effort = 8 * tuples << 5 * (depth - 1);
  static constexpr int team_size = depth > 2 ? 32 : 8;

  using Memory = vecsim::engine::Either<(trace > 0), Trail<Policy>, LastAfterstate>;

  template <class Team = vecsim::Team<>>
  static u32 choose(const Position& position, Random&, float* parameters, Memory& memory, Team = {}) {
    Choice best = best_move<depth, Team>(downgraded(position.state, downgrade), position.legal, parameters);
    memory.extend<Team>(best, position.turns, Pull<Team>{parameters});
    return best.move;
  }

  template <class Team = vecsim::Team<>>
  static void learn(const Position&, Outcome outcome, float* parameters, Memory& memory, Team = {}) {
    if (outcome.over) memory.end(Pull<Team>{parameters});
  }

 private:
  template <class Team>
  struct Pull {
    float* parameters;

    void operator()(const Game::State& afterstate, float target) const {
      if constexpr (learns) Reading<Policy, Team>::pull(afterstate, target, parameters);
    }
  };

  template <int moves_ahead, class Team>
  static Choice best_move(const Game::State& grid, Legal legal, float* parameters) {
    // A lane by itself has no registers for four readings.
    if constexpr (moves_ahead == 1 && (Team::size > 1 || !Team::on_gpu)) {
      return greedy_move<Team>(grid, legal, parameters);
    } else {
      Choice best;
      for (u32 left = legal.words[0]; left; left &= left - 1) {
        Game::State afterstate = grid;
        u32 move = lowest_bit(left);
        float points = Game::slide(afterstate, move);
        float value = value_of<moves_ahead - 1, Team>(afterstate, parameters);
        best.take_if_better({move, value, points + value, afterstate});
      }
      return best;
    }
  }

  // One move ahead, with the cache misses of all moves overlapping.
  template <class Team>
  static Choice greedy_move(const Game::State& grid, Legal legal, float* parameters) {
    const Slides slides(grid);
    Reading<Policy, Team> readings[Game::actions];
    VECSIM_ABREAST
    for (u32 move = 0; move < Game::actions; ++move)
      if (legal.has(move)) readings[move].start(slides.afterstate(move), slides.nibbles(move), parameters);
    Choice best;
    VECSIM_ABREAST
    for (u32 move = 0; move < Game::actions; ++move)
      if (legal.has(move)) {
        float value = readings[move].value();
        best.take_if_better({move, value, slides.points[move] + value, slides.afterstate(move)});
      }
    return best;
  }

  // A team shares out the new tiles, and adds their shares in order.
  template <int moves_ahead, class Team>
  static float value_of(const Game::State& afterstate, float* parameters) {
    if constexpr (moves_ahead == 0) {
      Reading<Policy, Team> reading;
      reading.start(afterstate, Nibbles::of(afterstate), parameters);
      return reading.value();
    } else {
      u32 spawns = 0;  // for each empty cell, a bit for a 2 and one for a 4
      UNROLL
      for (int cell = 0; cell < 16; ++cell) spawns |= afterstate.at(cell) ? 0 : 3u << 2 * cell;
      float total = 0;
      for (u32 left = spawns; left;) {
        u32 own = left;
        for (int member = 0; member < Team::member(); ++member) own &= own - 1;
        float share = own ? share_of<moves_ahead>(afterstate, lowest_bit(own), parameters) : 0;
        for (int member = 0; member < Team::size && left; ++member, left &= left - 1)
          total += Team::from(member, share);
      }
      return total / (popcount(spawns) / 2);
    }
  }

  template <int moves_ahead>
  static float share_of(Game::State grid, u32 spawn, float* parameters) {
    u32 cell = spawn / 2, exponent = spawn % 2 + 1;
    grid.set(Bits<16>::of(cell), exponent);
    return (exponent == 1 ? 0.9f : 0.1f) *
           best_move<moves_ahead, vecsim::Team<>>(grid, Game::legal(grid), parameters).worth;
  }
};
