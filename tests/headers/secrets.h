// Each player holds a secret card, and sees only that and a tally that outlasts episodes. The higher card
// wins `stake` on each of four moves. After two moves, action 1 is no longer legal.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, stake, 1, 1, 2000000000);
  static constexpr int players = 2, actions = 2, lowest_cell = -127, highest_cell = 127;
  using Board = Cells<2>;

  struct State {
    u8 cards[2], moves, tally;
  };

  struct Memory {
    u8 tally;
  };

  static State reset(Random& random) { return {{u8(1 + random.below(9)), u8(10 + random.below(9))}, 0, 0}; }
  static int mover(const State& state) { return state.moves % 2; }
  static Bits<actions> legal(const State& state) { return {state.moves < 2 ? 3u : 1u}; }
  static Board observe(const State& state) { return observe(state, mover(state)); }
  static Board observe(const State& state, int player) {
    return {state.cards[player] | u32(state.tally) << 8};
  }

  static Outcome step(State& state, u32, Random&, Memory& memory) {
    state.tally = ++memory.tally % 128;
    i32 reward = mover(state) ? stake : -stake;
    return {reward, ++state.moves == 4};
  }
};
