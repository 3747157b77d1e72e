// Three times each, a player takes a sure 0, calls a fair coin for 1 or -1, or throws a die that mostly
// pays 1. After a lucky throw, the other player may not throw.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, has_die, 1, 0, 1);
  static constexpr int players = 2, actions = 4, lowest_cell = 0, highest_cell = 6;
  enum Action { stay, heads, tails, die };
  using Board = Cells<1>;

  struct State {
    u32 moves, was_lucky;
  };

  static State reset(Random&) { return {}; }
  static int mover(const State& state) { return state.moves % 2; }
  static Bits<actions> legal(const State& state) { return {has_die && !state.was_lucky ? 15u : 7u}; }
  static Board observe(const State& state) { return {state.moves}; }

  static Outcome step(State& state, u32 action, Random& random) {
    i32 reward = 0;
    if (action != stay)
      reward = (action == die ? random.below(6) > 0 : random.below(2) == action % 2) ? 1 : -1;
    state = {state.moves + 1, action == die && reward > 0};
    return {reward, state.moves == 6};
  }
};
