// Othello: flank the opponent's discs to flip them; more discs at the end win.
//
// Actions 0 to 63 place a disc that flanks at least one line. 64 passes, and is legal only when nothing else
// is. The game ends as soon as neither side can place. Player 0 is Black.
#pragma once
#include "games/kit/stones.h"

struct Game : StoneGame {
  static constexpr int pass = 64, actions = 65;
  using Board = Cells<8, 8>;
  using State = Stones<8, 8>;
  using Set = Bits<64>;
  static constexpr int strides[] = {-9, -8, -7, -1, 1, 7, 8, 9};

  static State reset(Random&) { return {Set::of(28) | Set::of(35), Set::of(27) | Set::of(36), 0}; }

  static BoundedOutcome step(State& state, u32 action, Random&) {
    u64 mine = joined(state.mine), theirs = joined(state.theirs);
    u64 disc = u64(action != pass) << action % 64, flipped = 0;
    UNROLL
    for (int stride : strides) {
      u64 run = run_from(disc, theirs, stride);
      flipped |= ahead(run, stride) & mine ? run : 0;
    }
    state.mine = split(mine |= disc | flipped);
    state.theirs = split(theirs &= ~flipped);
    i32 lead = state.mine.count() - state.theirs.count();
    state.end_turn();
    bool over = !placements(theirs, mine) && !placements(mine, theirs);
    return {over ? (lead > 0) - (lead < 0) : 0, over};
  }

  static Bits<actions> legal(const State& state) {
    u64 cells = placements(joined(state.mine), joined(state.theirs));
    return {u32(cells), u32(cells >> 32), cells == 0};
  }

  static vecsim::Planes<2, 8, 8> planes(const State& state) { return {{state.mine, state.theirs}}; }

  using Position = State::Position;
  static Position position(const State& state) { return state.position(); }

  static vecsim::Reason set_position(State& state, const Position& position) {
    state.put(position.boards);
    Set discs = ~state.empty(), centre = split(0x1818ull << 24);
    state.mover = position.players.or_else(discs.count() % 2);  // as if nobody had passed
    if ((centre - discs).any()) return "one of the four cells in the centre is empty";
    if (Grid<8, 8>::flood(centre, discs, [](Set cells) { return Grid<8, 8>::around(cells); }) != discs)
      return "a disc is not joined to the centre";
    u64 mine = joined(state.mine), theirs = joined(state.theirs);
    return placements(mine, theirs) || placements(theirs, mine)
               ? nullptr
               : "neither side can place, so the game is over";
  }

 private:
  // The board fills one machine word, in which a step in any direction is a shift.
  static u64 joined(Set cells) { return u64(cells.words[1]) << 32 | cells.words[0]; }
  static Set split(u64 cells) { return {u32(cells), u32(cells >> 32)}; }
  static u64 ahead(u64 cells, int stride) { return stride > 0 ? cells << stride : cells >> -stride; }

  // The unbroken runs of `discs` that begin one stride from `starts`: up to six, two at a time.
  static u64 run_from(u64 starts, u64 discs, int stride) {
    // A disc in an outer column cannot be flanked sideways, and leaving it out stops runs from wrapping.
    if (stride % 8) discs &= 0x7e7e7e7e7e7e7e7e;
    u64 run = ahead(starts, stride) & discs, pairs = ahead(discs, stride) & discs;
    run |= ahead(run, stride) & discs;
    run |= ahead(run, 2 * stride) & pairs;
    return run | (ahead(run, 2 * stride) & pairs);
  }

  static u64 placements(u64 mine, u64 theirs) {
    u64 cells = 0;
    UNROLL
    for (int stride : strides) cells |= ahead(run_from(mine, theirs, stride), stride);
    return cells & ~(mine | theirs);
  }
};

HINT(symmetries, "mirror", "flip", "transpose");
HINT(alternates, 1);
HINT(coordinates, "cells");
LAYOUT(squares, 0x14532d);
LOOK(0, ".", blank, 0x2b8a3e);
LOOK(1, "X", disc, 0x1b1b1f);
LOOK(-1, "O", disc, 0xf8f9fa);
