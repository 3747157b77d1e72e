// Minesweeper: open every cell that holds no mine, guided by the counts of neighbouring mines.
//
// The action is a closed cell. The first is safe: mines are then spread uniformly over all the others.
// Opening a 0 opens its neighbours too. Each safe cell scores 1; a mine or the last safe cell ends the game.
#pragma once
#include "games/kit/game.h"

struct Game : GameDefaults, vecsim::Speculative {
  OPTION(int, width, 9, 2, 30);
  OPTION(int, height, 9, 2, 24);
  OPTION(int, mines, 10, 1, (width * height - 1));
  static constexpr int actions = height * width;
  static constexpr bool hidden_information = true;
  static constexpr Illegal illegal_action = Illegal::wastes_turn;
  static constexpr bool gains_by_speculation =
      actions <= 160 && mines <= 32;  // a speculative move always lays mines

  // -1 is closed, 0 to 8 count the neighbouring mines, and 9 is the mine that was opened.
  static constexpr int lowest_cell = -1, highest_cell = 9;
  using Board = Cells<height, width>;
  using Field = Grid<height, width>;
  using Set = Field::Set;

  // Each set has bit row * width + column, as kit/grid.h draws it.
  struct State {
    Set mined, open;
  };

  static State reset(Random&) { return {}; }

  static BoundedOutcome step(State& state, u32 cell, Random& random,
                             vecsim::Speculation* speculation = nullptr) {
    if (!state.open.any()) state.mined = lay_mines(cell, random);
    Set zeros = ~Field::around(state.mined), chosen = Set::of(cell);
    Set clearing = Field::flood<usual_steps>(
        chosen & zeros, zeros, [](Set cells) { return Field::around(cells); }, speculation);
    Set opened = (chosen | Field::around(clearing)) - state.open;
    state.open |= opened;
    if (state.mined.has(cell)) return {0, true};
    return {i32(opened.count()), ~state.open == state.mined};
  }

  static Bits<actions> legal(const State& state) { return ~state.open; }

  // Counts for all cells at once, in binary.
  static Board observe(const State& state) {
    Set mined = state.mined, closed = ~state.open;
    Set left = Field::moved<0, -1>(mined), right = Field::moved<0, 1>(mined);
    Sum sides = add(left, right), row = add(left, right, mined);
    Sum ones = add(sides.digit, Field::moved<-1, 0>(row.digit), Field::moved<1, 0>(row.digit));
    Sum carries = add(sides.carry, Field::moved<-1, 0>(row.carry), Field::moved<1, 0>(row.carry));
    Sum twos = add(ones.carry, carries.digit), fours = add(twos.carry, carries.carry);
    return from_binary<Board>({ones.digit | mined | closed, (twos.digit - mined) | closed,
                               (fours.digit - mined) | closed, fours.carry | mined | closed, closed, closed,
                               closed, closed});
  }

 private:
  static constexpr int usual_steps = (height + width) / 2;  // few floods go further

  struct Sum {
    Set digit, carry;
  };

  static Sum add(Set a, Set b, Set c = {}) { return {a ^ b ^ c, (a & b) | (c & (a | b))}; }

  // Floyd's sampling, with one draw per mine, among all cells but the last. That one stands in for `safe`.
  static Set lay_mines(u32 safe, Random& random) {
    constexpr u32 last = Set::size - 1;
    Set mined{};
    vecsim::each_index<mines>([&](int mine) {
      u32 newest = last - mines + mine;
      Set drawn{};
      drawn.add(random.below(newest + 1));
      mined |= drawn | Set::of(newest).only_if((mined & drawn).any());
    });
    return mined ^ (Set::of(safe) | Set::of(last)).only_if(mined.has(safe));
  }
};

HINT(symmetries, "mirror", "flip", "transpose");
HINT(coordinates, "cells");
LAYOUT(plain, 0x5c6672);
LOOK(-1, "#", tile, 0x8d99a6);
LOOK(0, ".", tile, 0xf1f3f5);
LOOK(1, "1", tile, 0xd0ebff);
LOOK(2, "2", tile, 0xb2f2bb);
LOOK(3, "3", tile, 0xffec99);
LOOK(4, "4", tile, 0xffc078);
LOOK(5, "5", tile, 0xffa8a8);
LOOK(6, "6", tile, 0xeebefa);
LOOK(7, "7", tile, 0xb197fc);
LOOK(8, "8", tile, 0x91a7ff);
LOOK(9, "*", disc, 0xe03131);
