// What both trees of the policy `mcts` share.
#pragma once
#include "games/kit/policy.h"

namespace mcts {

namespace engine = vecsim::engine;

constexpr i32 horizon = 1000;  // moves; a simulation that gets so far is scored as it stands

// Room for a copy of a game's Memory, and for its objects while they are few.
template <class Memory = Game::Memory, bool = engine::has_arena>
struct Scratch {
  Memory memory;
};

template <class Memory>
struct Scratch<Memory, true> {
  Memory memory;
  alignas(16) u8 nook[decltype(memory.arena)::nook_bytes];

  Scratch() { memory.arena.nook = nook; }
};

// The game that one simulation plays.
struct Simulation : Lookahead {
  i32 last_turn;

  Simulation(const Position& root, Scratch<>& scratch)
      : Lookahead(root, scratch.memory),
        last_turn(smaller<i64>(Game::max_turns, i64(root.turns) + horizon)) {}

  bool goes_on() const { return !over && turns < last_turn; }
};

// To within 0.06. Libraries' logarithms differ between devices.
inline float logarithm(u32 n) {
  int whole = bit_width(n) - 1;
  return 0.693147f * (whole - 1 + float(n) / (1u << whole));
}

}  // namespace mcts
