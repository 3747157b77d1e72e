// Nim on three heaps, whose position is a text such as "3 0 9". Action 9 * heap + n takes n + 1 stones.
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int players = 2, actions = 27, lowest_cell = 0, highest_cell = 9;
  using Board = Cells<3>;

  struct State {
    u8 heaps[3], mover;
  };

  static State reset(Random&) { return {{3, 5, 7}, 0}; }
  static int mover(const State& state) { return state.mover; }

  static Outcome step(State& state, u32 action, Random&) {
    state.heaps[action / 9] -= action % 9 + 1, state.mover ^= 1;
    bool won = !legal(state).any();
    return {won, won};
  }

  static Bits<actions> legal(const State& state) {
    return Bits<actions>::where([&](int action) { return action % 9 < state.heaps[action / 9]; });
  }

  static Board observe(const State& state) {
    Board board{};
    for (int heap = 0; heap < 3; ++heap) board.set(heap, state.heaps[heap]);
    return board;
  }

  struct Position {
    vecsim::Optional<bool> is_second;
    vecsim::Text<5> heaps;
    POSITION_FIELDS(heaps, is_second);
  };

  static Position position(const State& state) {
    Position position{state.mover == 1, {"0 0 0"}};
    for (int heap = 0; heap < 3; ++heap) position.heaps.bytes[2 * heap] += state.heaps[heap];
    return position;
  }

  static vecsim::Reason set_position(State& state, const Position& position) {
    for (int heap = 0; heap < 3; ++heap) {
      state.heaps[heap] = position.heaps.bytes[2 * heap] - '0';
      if (state.heaps[heap] > 9) return "a heap is one digit";
    }
    state.mover = position.is_second.or_else(false);
    return nullptr;
  }
};
