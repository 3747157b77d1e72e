// 2048: slide the tiles of a 4x4 grid; two equal tiles that meet merge, and score their sum.
//
// Actions are 0 up, 1 right, 2 down, 3 left; one is legal if it changes the grid. Tiles nearest the
// wall merge first, once per move. Two tiles appear at the start and one after each move, on a uniform
// empty cell: a 2 nine times in ten, else a 4. The game ends when no move is legal.
#pragma once
#include "games/kit/game.h"

struct Game : GameDefaults {
  static constexpr int actions = 4;
  static constexpr int lowest_cell = 0, highest_cell = 17;  // 2^17 = 131072, the largest tile possible
  static constexpr Illegal illegal_action = Illegal::wastes_turn;
  enum Direction { up, right, down, left };

  // A byte per cell holds the tile's exponent, 0 if empty, and a word holds a row, leftmost cell lowest.
  // So one operation on two rows works on all four columns at once, without a branch or a table.
  //   words[r]:  | 31  column 3  24 | 23  column 2  16 | 15  column 1  8 | 7  column 0  0 |
  using Board = Cells<4, 4>;
  using State = Board;

  static State reset(Random& random) {
    State grid{};
    add_tile(grid, random);
    add_tile(grid, random);
    return grid;
  }

  static BoundedOutcome step(State& grid, u32 direction, Random& random) {
    i32 points = slide(grid, direction);
    add_tile(grid, random);
    return {points, !legal(grid).any()};
  }

  static Bits<actions> legal(const State& grid) {
    return {vertical_moves<up, down>(grid) | vertical_moves<left, right>(transposed(grid))};
  }

  static Board observe(const State& grid) { return grid; }

  static bool is_sound(const State& grid, bool) {
    for (int cell = 0; cell < 16; ++cell)
      if (u8(grid.at(cell)) > highest_cell) return false;
    return true;
  }

  using Position = vecsim::BoardPosition<Board>;
  static Position position(const State& grid) { return {observe(grid), i8(0)}; }

  static vecsim::Reason set_position(State& grid, const Position& position) {
    grid = position.boards;
    u32 sum = 0;
    for (int cell = 0; cell < 16; ++cell) sum += grid.at(cell) ? 1 << grid.at(cell) : 0;
    if (sum >= 2 << highest_cell) return "its tiles add up to more than any game can reach";
    return legal(grid).any() ? nullptr : "no move is legal, so the game is over";
  }

  // A move without its new tile. Returns the points. Every direction is turned into "up" and back.
  static i32 slide(State& grid, u32 direction) {
    bool sideways = direction & 1, backwards = (direction + 1) & 2;
    grid = either(sideways, transposed(grid), grid);
    grid = either(backwards, upside_down(grid), grid);
    i32 points = slide_up(grid.words);
    grid = either(backwards, upside_down(grid), grid);
    grid = either(sideways, transposed(grid), grid);
    return points;
  }

  static State upside_down(const State& grid) {
    return {grid.words[3], grid.words[2], grid.words[1], grid.words[0]};
  }

 private:
  static constexpr u32 ones = 0x01010101, tops = 0x80808080;

  // The top bit of each byte says whether it was nonzero; the other bits are noise.
  static u32 nonzero(u32 row) { return row + 0x7f7f7f7f; }

  static State either(bool first, const State& a, const State& b) {
    State result;
    UNROLL
    for (int r = 0; r < 4; ++r) {
      u32 x = a.words[r], y = b.words[r];
      result.words[r] = first ? x : y;
    }
    return result;
  }

  // In the chosen columns, drops the cell in row `gone` and lifts those below it.
  static void lift(u32 (&rows)[4], int gone, u32 columns) {
    UNROLL
    for (int r = 0; r < 4; ++r)
      if (r >= gone) rows[r] = blend(columns, r < 3 ? rows[r + 1] : 0, rows[r]);
  }

  static i32 slide_up(u32 (&rows)[4]) {
    UNROLL
    for (int r = 2; r >= 0; --r) lift(rows, r, ~spread_top_bits(nonzero(rows[r])));

    u32 merged[3];  // the exponent of each pair that merges into row r; 31 in the low bits elsewhere
    UNROLL
    for (int r = 0; r < 3; ++r) {
      u32 pairs = spread_top_bits(nonzero(rows[r]) & ~nonzero(rows[r] ^ rows[r + 1]));
      merged[r] = rows[r] | ~pairs;
      rows[r] += pairs & ones;
      lift(rows, r + 1, pairs);
    }
    // A column of four cannot merge into both row 1 and row 2, so those share a word.
    return points_of(merged[0]) + points_of(merged[1] & merged[2]);
  }

  // An exponent of 31 shifts its bit out, and adds nothing.
  static u32 points_of(u32 pairs) {
    u32 points = 0;
    UNROLL
    for (int column = 0; column < 4; ++column) points += 2u << (pairs >> 8 * column & 31);
    return points;
  }

  template <Direction towards_first_row, Direction towards_last_row>
  static u32 vertical_moves(const State& grid) {
    u32 rises = 0, falls = 0;
    UNROLL
    for (int r = 0; r < 3; ++r) {
      u32 above = nonzero(grid.words[r]), below = nonzero(grid.words[r + 1]);
      u32 differ = nonzero(grid.words[r] ^ grid.words[r + 1]);
      rises |= below & ~(above & differ);
      falls |= above & ~(below & differ);
    }
    return (rises & tops ? 1 << towards_first_row : 0) | (falls & tops ? 1 << towards_last_row : 0);
  }

  static void add_tile(State& grid, Random& random) {
    // Multiplying by `ones` sums bytes from the left: each cell learns how many empty cells lead up to it.
    u32 empty[4], numbers[4], count = 0;
    UNROLL
    for (int r = 0; r < 4; ++r) {
      empty[r] = ~nonzero(grid.words[r]) & tops;
      numbers[r] = ((empty[r] >> 7) + count) * ones;
      count = numbers[r] >> 24;
    }
    // One draw, in fixed point with 28 fraction bits: the whole part picks the cell, the fraction the tile.
    constexpr u32 one = 1 << 28;
    u32 draw = (random.next() >> 4) * count;
    u32 chosen = (draw / one + 1) * ones, top_bit_to_exponent = draw % one < one / 10 ? 6 : 7;
    UNROLL
    for (int r = 0; r < 4; ++r)
      grid.words[r] |= (empty[r] & ~nonzero(numbers[r] ^ chosen)) >> top_bit_to_exponent;
  }
};

HINT(action_names, "up", "right", "down", "left");
HINT(symmetries, "mirror", "flip", "transpose");
HINT(action_kind, "directions");
LAYOUT(plain, 0xbbada0);
LOOK(0, ".", tile, 0xcdc1b4);
LOOK(1, "2", tile, 0xeee4da);
LOOK(2, "4", tile, 0xede0c8);
LOOK(3, "8", tile, 0xf2b179);
LOOK(4, "16", tile, 0xf59563);
LOOK(5, "32", tile, 0xf67c5f);
LOOK(6, "64", tile, 0xf65e3b);
LOOK(7, "128", tile, 0xedcf72);
LOOK(8, "256", tile, 0xedcc61);
LOOK(9, "512", tile, 0xedc850);
LOOK(10, "1024", tile, 0xedc53f);
LOOK(11, "2048", tile, 0xedc22e);
LOOK(12, "4096", tile, 0x74b816);
LOOK(13, "8192", tile, 0x37b24d);
LOOK(14, "16384", tile, 0x0ca678);
LOOK(15, "32768", tile, 0x1098ad);
LOOK(16, "65536", tile, 0x4263eb);
LOOK(17, "131072", tile, 0x7048e8);
