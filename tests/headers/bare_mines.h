// Minesweeper that shows its mines, and nothing else. With the same seed, they are the real game's.
#define Game Minesweeper
#include "games/minesweeper.h"
#undef Game

struct Game : Minesweeper {
  static Board observe(const State& state) {
    Board board{};
    board.set(state.mined, 1);
    return board;
  }
};
