// Tetris, as studied in research: choose where each piece drops, and clear full rows.
//
// The action is rotation * width + leftmost column, in clockwise quarter turns from the piece as shown. Only
// distinct rotations that fit between the walls are legal. Pieces are independent and uniform. A cleared row
// scores 1, and the game ends if the stack is higher than the well after clearing.
#pragma once
#include "games/kit/game.h"

struct Tetrominoes {
  enum Piece { O, I, S, Z, T, J, L, count };

  // Nibble c of a shape is its column c, with the bottom cell lowest. Index by 4 * piece + rotation.
  u32 shapes[4 * count] = {};

  constexpr Tetrominoes() {
    const char* top = "##..  ....  .##.  ##..  .#..  #...  ..#.";
    const char* low = "##..  ####  ##..  .##.  ###.  ###.  ###.";
    for (int piece = 0; piece < count; ++piece) {
      u32 shape = 0;
      for (int c = 0; c < 4; ++c)
        shape |= (2 * (top[6 * piece + c] == '#') + (low[6 * piece + c] == '#')) << 4 * c;
      for (int rotation = 0; rotation < 4; ++rotation, shape = turned(shape))
        shapes[4 * piece + rotation] = shape;
    }
  }

  static constexpr u32 turned(u32 shape) {
    u32 result = 0;
    for (int c = 0; c < 4; ++c)
      for (int r = 0; r < 4; ++r) result |= (shape >> (4 * c + r) & 1) << (4 * r + 3 - c);
    while (!(result & 0x1111)) result >>= 1;
    return result;
  }
};

constexpr Tetrominoes tetrominoes;

struct Game : GameDefaults {
  OPTION(int, width, 10, 4, 16);
  OPTION(int, height, 20, 4, 28);
  static constexpr int actions = 4 * width;

  // Two rows above the well show the piece to drop, as 2 + its number. In the well, 1 is a filled cell.
  static constexpr int lowest_cell = 0, highest_cell = 8;
  using Board = Cells<2 + height, width>;

  // A word per column. A piece that overflows stands in the four bits above the well:
  //   | height + 3  overflow  height | height - 1  top row ... floor row  0 |
  struct State {
    u32 columns[width];
    u32 piece;
  };

  static State reset(Random& random) { return {{}, random.below(Tetrominoes::count)}; }

  static BoundedOutcome step(State& state, u32 action, Random& random) {
    u32 full_rows = drop(state, action).full_rows;
    if (u32 rows = full_rows) {
      UNROLL
      for (int line = 0; line < 4; ++line) rows = clear_lowest(state, rows);  // a fixed count vectorises
    }
    state.piece = random.below(Tetrominoes::count);
    return {popcount(full_rows), overflows(state)};
  }

  static Bits<actions> legal(const State& state) {
    using Piece = Tetrominoes::Piece;
    auto places = [](u32 span) { return (2u << (width - span)) - 1; };
    u32 flat = places(state.piece == Piece::O ? 2 : state.piece == Piece::I ? 4 : 3);
    u32 upright = state.piece == Piece::O ? 0 : places(state.piece == Piece::I ? 1 : 2);
    u64 half_turn = flat | upright << width;
    u64 all = half_turn | (state.piece >= Piece::T ? half_turn << 2 * width : 0);
    return Bits<actions>::from_words([&](int w) { return u32(all >> 32 * w); });
  }

  static Board observe(const State& state) {
    Board board{};
    u32 shape = tetrominoes.shapes[4 * state.piece];
    UNROLL
    for (int cell = 0; cell < 8; ++cell) {
      int r = cell / 4, c = cell % 4;
      board.set(r * width + c, (shape >> (4 * c + 1 - r) & 1) * (2 + state.piece));
    }
    UNROLL
    for (int r = 0; r < height; ++r) {
      UNROLL
      for (int c = 0; c < width; ++c) board.set((height + 1 - r) * width + c, state.columns[c] >> r & 1);
    }
    return board;
  }

  static bool is_sound(const State& state, bool over) {
    return state.piece < Tetrominoes::count && (over || !overflows(state));
  }

  using Position = vecsim::BoardPosition<Board>;
  static Position position(const State& state) { return {observe(state), i8(0)}; }

  static vecsim::Reason set_position(State& state, const Position& position) {
    const Board& board = position.boards;
    for (int cell = 0; cell < 2 * width; ++cell)
      if (board.at(cell) >= 2) state.piece = board.at(cell) - 2;
    u32 full_rows = ~0u, used_rows = 0;
    for (int c = 0; c < width; ++c) {
      for (int r = 0; r < height; ++r) {
        u32 cell = board.at((height + 1 - r) * width + c);
        if (cell > 1) return "a cell of the well must be 0 or 1";
        state.columns[c] |= cell << r;
      }
      full_rows &= state.columns[c], used_rows |= state.columns[c];
    }
    Board shown = observe(state);
    for (int cell = 0; cell < 2 * width; ++cell)
      if (board.at(cell) != shown.at(cell))
        return "the top two rows must show one piece, unturned, at the left";
    if (full_rows) return "a row is full, and would have been cleared";
    return used_rows & (used_rows + 1) ? "a filled cell floats above an empty row" : nullptr;
  }

  // The parts of a move, which controllers use too.
  struct Landing {
    u32 shape;
    i32 row;  // of the piece's bottom
    u32 full_rows;
  };

  static Landing drop(State& state, u32 action) {
    Landing landing{tetrominoes.shapes[4 * state.piece + action / width], 0, ~0u};
    u64 placed = u64(landing.shape) << action % width * 4;
    UNROLL
    for (int c = 0; c < width; ++c) {
      u32 part = placed >> 4 * c & 15;
      i32 gap_below = part & 1 ? 0 : part & 2 ? 1 : part ? 2 : 32;
      landing.row = larger(landing.row, bit_width(state.columns[c]) - gap_below);
    }
    UNROLL
    for (int c = 0; c < width; ++c)
      landing.full_rows &= state.columns[c] |= (u32(placed >> 4 * c) & 15) << landing.row;
    return landing;
  }

  // Removes the lowest of the rows, if there is one, and returns where the others now are. With vectors for
  // the columns and the rows, it does so for several stacks.
  template <class Stack, class Rows>
  static Rows clear_lowest(Stack& stack, Rows rows) {
    Rows below = (rows - 1) & ~rows;
    UNROLL
    for (auto& column : stack.columns) column = (column & below) | (column >> 1 & ~below);
    return (rows & (rows - 1)) >> 1;
  }

  static bool overflows(const State& state) {
    u32 stack = 0;
    UNROLL
    for (u32 column : state.columns) stack |= column;
    return stack >> height != 0;
  }
};

HINT(coordinates, "columns");
LAYOUT(plain, 0x1f2933);
LOOK(0, ".", tile, 0x27333f);
LOOK(1, "#", tile, 0xadb5bd);
LOOK(2, "O", tile, 0xfcc419);
LOOK(3, "I", tile, 0x22b8cf);
LOOK(4, "S", tile, 0x51cf66);
LOOK(5, "Z", tile, 0xfa5252);
LOOK(6, "T", tile, 0xcc5de8);
LOOK(7, "J", tile, 0x4c6ef5);
LOOK(8, "L", tile, 0xff922b);
