// A random light shines on each turn, and naming one scores how often it has shone, which only Memory knows.
// The board and the mask fill no whole number of words. Some episodes outlast the limit.
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int actions = 43, lowest_cell = 0, highest_cell = 1, max_turns = 30;
  static constexpr Illegal illegal_action = Illegal::wastes_turn;
  using Board = Cells<actions>;

  struct State {
    u8 light, next;
  };

  struct Memory {
    u8 shone[actions];
  };

  static State reset(Random& random) { return {0, u8(random.below(actions))}; }
  static Bits<actions> legal(const State& state) { return ~Bits<actions>::of(state.light); }
  static bool is_sound(const State& state, bool) { return state.light < actions && state.next < actions; }

  static Outcome step(State& state, u32 action, Random& random, Memory& memory) {
    ++memory.shone[state.next];
    state = {state.next, u8(random.below(actions))};
    return {memory.shone[action], state.light < 3};
  }

  static Board observe(const State& state) {
    Board board{};
    board.set(Bits<actions>::of(state.light), 1);
    return board;
  }
};
