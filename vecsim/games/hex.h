// Hex: join your two edges of a rhombus of hexagons.
//
// The action is an empty cell; there is no pass, swap or draw. Player 0 joins the top row to the bottom one,
// and player 1 the left column to the right one. Each row lies half a cell to the right of the one above.
#pragma once
#include "games/kit/stones.h"

struct Game : StoneGame, vecsim::Speculative {
  OPTION(int, size, 11, 2, 19);
  OPTION(int, width, size, 2, 19);
  OPTION(int, height, size, 2, 19);
  static constexpr int actions = height * width;
  using Board = Cells<height, width>;
  using Rhombus = Grid<height, width>;
  using Set = Rhombus::Set;

  struct State : Stones<height, width> {
    Set anchored;  // the stones, of either player, that are joined to their first edge
  };

  static State reset(Random&) { return {}; }

  static BoundedOutcome step(State& state, u32 cell, Random&, vecsim::Speculation* speculation = nullptr) {
    Set stone = Set::of(cell);
    Set start = state.mover ? Rhombus::columns<0>() : Rhombus::row<0>();
    Set goal = state.mover ? Rhombus::columns<width - 1>() : Rhombus::row<height - 1>();
    Set anchor = stone & (start | touching(state.anchored & state.mine));
    Set joined = Rhombus::flood<2>(
        anchor, state.mine - state.anchored, [](Set cells) { return touching(cells); }, speculation);
    state.mine |= stone;
    state.anchored |= joined;
    state.end_turn();
    bool won = (joined & goal).any();
    return {won, won};
  }

  static Bits<actions> legal(const State& state) { return state.empty(); }

  // The mover's number says which edges are whose.
  static vecsim::Planes<3, height, width> planes(const State& state) {
    return {{state.mine, state.theirs, Set::all().only_if(state.mover)}};
  }

  using Position = State::Position;
  static Position position(const State& state) { return state.position(); }

  static vecsim::Reason set_position(State& state, const Position& position) {
    if (vecsim::Reason reason = state.put_in_turns(position)) return reason;
    auto joined = [](Set stones, Set edge) {
      return Rhombus::flood(stones & edge, stones, [](Set cells) { return touching(cells); });
    };
    Set down = joined(state.mover ? state.theirs : state.mine, Rhombus::row<0>());
    Set across = joined(state.mover ? state.mine : state.theirs, Rhombus::columns<0>());
    state.anchored = down | across;
    Set arrived = (down & Rhombus::row<height - 1>()) | (across & Rhombus::columns<width - 1>());
    return arrived.any() ? "the game is already won" : nullptr;
  }

 private:
  // These cells and their six neighbours.
  static Set touching(Set cells) {
    Set rightwards = cells | Rhombus::moved<0, 1>(cells), leftwards = cells | Rhombus::moved<0, -1>(cells);
    return rightwards | leftwards | Rhombus::moved<-1, 0>(rightwards) | Rhombus::moved<1, 0>(leftwards);
  }
};

HINT(symmetries, "half_turn");
HINT(alternates, 1);
HINT(coordinates, "cells");
LAYOUT(rhombus, 0xf4f1ea);
LOOK(0, ".", hexagon, 0xd8d2c4);
LOOK(1, "X", hexagon, 0xd9480f);
LOOK(-1, "O", hexagon, 0x1971c2);
