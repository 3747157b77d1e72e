// Catch: move a paddle along the floor to meet a falling ball.
//
// Actions are 0 left, 1 stay, 2 right. The ball starts in a random column. Catching it scores 1, missing -1.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, width, 5, 2, 30);
  OPTION(int, height, 10, 2, 30);
  static constexpr int actions = 3;
  static constexpr int lowest_cell = 0, highest_cell = 2;
  using Board = Cells<height, width>;

  struct State {
    int ball_row, ball_column, paddle;
  };

  static State reset(Random& random) { return {0, int(random.below(width)), width / 2}; }

  // Called only with a legal action.
  static Outcome step(State& state, u32 action, Random&) {
    state.paddle += int(action) - 1;
    state.ball_row += 1;
    if (state.ball_row < height - 1) return {0, false};
    return {state.paddle == state.ball_column ? 1 : -1, true};
  }

  static Bits<actions> legal(const State& state) {
    return Bits<actions>::where([&](int action) {
      int paddle = state.paddle + action - 1;
      return 0 <= paddle && paddle < width;
    });
  }

  static Board observe(const State& state) {
    using Set = Bits<Board::size>;
    Set ball = Set::of(state.ball_row * width + state.ball_column);
    Board board{};
    board.set(ball, 1);
    board.set(Set::of((height - 1) * width + state.paddle) - ball, 2);
    return board;
  }
};

LOOK(0, ".", blank, 0x39424e);
LOOK(1, "o", disc, 0xff922b);
LOOK(2, "=", tile, 0x74c0fc);
