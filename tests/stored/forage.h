// Three animals on a ring of cells move at once. Those who reach the food share it, and it grows elsewhere.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, animals, 3, 2, 64);
  PARAMETER(i32, meals, 3);  // that end an episode
  MEASURES(eaten);

  static constexpr int players = animals, cells = 7, max_turns = 25;
  static constexpr bool simultaneous = true;
  static constexpr int actions = 3;  // stay, left, right; who has just moved left cannot do so again

  struct State {
    i32 places[players], food, eaten;
    bool went_left[players];
  };

  using Board = Tensor<i16, players + 1>;  // how far ahead the food is, then the others in order, then itself

  static constexpr Bounds board_bounds(int) { return {0, cells - 1}; }

  void reset(State& state, Random& random) const {
    for (i32& place : state.places) place = random.below(cells);
    state.food = random.below(cells);
  }

  Result<Tensor<float, players>> step(State& state, const Tensor<u32, players>& moves, Random& random) const {
    int eaters = 0;
    for (int p = 0; p < players; ++p) {
      state.went_left[p] = moves[p] == 1;
      state.places[p] = (state.places[p] + (moves[p] == 1 ? cells - 1 : moves[p] / 2)) % cells;
      eaters += state.places[p] == state.food;
    }
    Tensor<float, players> rewards;
    for (int p = 0; p < players; ++p) rewards[p] = state.places[p] == state.food ? 1.0f / eaters : -0.125f;
    if (eaters) state.food = random.below(cells), ++state.eaten;
    return {rewards, state.eaten >= meals};
  }

  Bits<actions> legal(const State& state, int player) const { return {state.went_left[player] ? 5u : 7u}; }

  Board observe(const State& state, int player) const {
    Board board;
    auto ahead = [&](int place) { return (place - state.places[player] + cells) % cells; };
    board[0] = ahead(state.food), board[players] = state.places[player];
    for (int i = 1; i < players; ++i) board[i] = ahead(state.places[(player + i) % players]);
    return board;
  }

  Tensor<float, 1> measure(const State& state) const { return {float(state.eaten)}; }
};
