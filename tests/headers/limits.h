// A game that options take to any of the engine's limits, and one past each.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, seats, 2, 2, 65);
  OPTION(int, values, 5, 1, 262145);
  OPTION(int, choices, 5, 1, 16385);
  OPTION(int, words, 2, 2, 16385);
  OPTION(int, at_once, 0, 0, 1);
  MEASURES(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p);

  static constexpr int players = seats, actions = choices, max_turns = 5;
  static constexpr bool simultaneous = at_once;

  struct State {
    u32 moves, marks[words - 1];  // each move adds to one mark, from the last down
  };

  using Board = Tensor<float, values>;
  using Rewards = Tensor<i32, players>;

  static int mover(const State& state) { return state.moves % players; }
  static u32 last_mark(const State& state) { return state.marks[words - 2 - state.moves % (words - 1)]; }

  static void reset(State& state, Random& random) { state.marks[words - 2] = random.below(100); }

  static Result<Rewards> step(State& state, u32 action, Random&) {
    u32 mark = last_mark(state) + action;
    state.marks[words - 2 - ++state.moves % (words - 1)] += mark;
    Rewards rewards;
    for (int p = 0; p < players; ++p) rewards[p] = p - i32(action);
    return {rewards, mark % 7 == 0};
  }

  static Result<Rewards> step(State& state, const Tensor<u32, players>& moves, Random& random) {
    return step(state, moves[0] + 2 * moves[players - 1], random);
  }

  static Bits<actions> legal(const State& state, int player = 0) {
    Bits<actions> set{};
    set.add(actions - 1), set.add((last_mark(state) + 31 * player) % actions);
    return set;
  }

  static void draw(const State& state, int player, Board& board) {
    board[last_mark(state) % values] += 0.5f;
    board[values - 1] += player + 1;
  }

  static Tensor<float, 16> measure(const State& state) {
    Tensor<float, 16> measures;
    for (int i = 0; i < 16; ++i) measures[i] = i - 0.25f * state.moves;
    return measures;
  }
};
