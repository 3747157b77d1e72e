// Every episode lasts `length` turns, and scores one random int32, shifted right by `shift`.
// The board and the mask can have any size, and show bytes that a test can predict from the score.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, length, 1, 1, 100);
  OPTION(int, shift, 0, 0, 31);
  OPTION(int, cells, 9, 1, 1024);
  OPTION(int, actions, 7, 2, 1024);
  static constexpr int lowest_cell = -128, highest_cell = 127;
  using Board = Cells<cells>;

  struct State {
    i32 roll;
    u8 turn;
  };

  static State reset(Random&) { return {}; }

  static Outcome step(State& state, u32, Random& random) {
    i32 before = state.roll;
    bool over = ++state.turn == length;
    if (shift > 0 || over) state.roll = i32(random.next()) >> shift;  // Two whole rolls could differ by 2^32.
    return {state.roll - before, over};
  }

  static Bits<actions> legal(const State& state) {
    Bits<actions> result{};
    for (u32 a = 0; a < actions; ++a)
      result.words[a / 32] |= u32((a + (state.roll & 255)) % 3 != 0) << a % 32;
    return result;
  }

  static Board observe(const State& state) {
    Board board{};
    for (int cell = 0; cell < cells; ++cell) board.set(cell, (state.roll & 255) + cell);
    return board;
  }
};
