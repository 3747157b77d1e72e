// Action 1 scores a point and keeps the move; action 0 hands it over. So one player may make all the moves.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, length, 4, 1, 9000);
  OPTION(int, limit, 5000, 1, 5000);
  static constexpr int players = 2, actions = 2, lowest_cell = 0, highest_cell = 127, max_turns = limit;
  using Board = Cells<1>;

  struct State {
    u32 moves, mover;
  };

  static State reset(Random&) { return {}; }
  static int mover(const State& state) { return state.mover; }
  static Bits<actions> legal(const State&) { return {3}; }
  static Board observe(const State& state) { return {state.moves % 128}; }

  static Outcome step(State& state, u32 action, Random&) {
    state = {state.moves + 1, state.mover ^ (action == 0)};
    return {i32(action), state.moves == length};
  }
};
