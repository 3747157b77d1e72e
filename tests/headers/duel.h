// Two players take one, two or three of ten stones, but never more than are left. The last stone wins.
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int players = 2, actions = 3, lowest_cell = 0, highest_cell = 10;
  using Board = Cells<1>;

  struct State {
    u32 stones, mover;
  };

  static State reset(Random&) { return {10, 0}; }
  static int mover(const State& state) { return state.mover; }
  static Bits<actions> legal(const State& state) { return {(1u << smaller(state.stones, 3u)) - 1}; }
  static Board observe(const State& state) { return {state.stones}; }

  static Outcome step(State& state, u32 action, Random&) {
    state = {state.stones - action - 1, 1 - state.mover};
    return {state.stones == 0, state.stones == 0};
  }
};
