// Two players hop along 1,100 or more cells, and whoever lands on a multiple of 16 wins. With `listed`, the
// legal actions are an ActionSet, and otherwise the same as Bits.
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, listed, 1, 0, 1);
  OPTION(int, cells, 1100, 1100, 16384);
  static constexpr int players = 2, actions = cells, lowest_cell = 0, highest_cell = 127, max_turns = 9;
  using Board = Cells<2>;

  struct State {
    u32 cell, mover;
  };

  struct Hops : vecsim::ActionSet {
    u32 first, length;
    static constexpr u32 gap = actions / 7;

    bool any() const { return length; }
    u32 count() const { return length; }
    u32 nth(u32 rank) const { return first + gap * rank; }
    bool has(u32 action) const { return action % gap == first && action / gap < length; }

    template <class Visit>
    void each(Visit visit) const {
      for (u32 rank = 0; rank < length; ++rank) visit(nth(rank));
    }
  };

  static State reset(Random& random) { return {random.below(actions), 0}; }
  static int mover(const State& state) { return state.mover; }
  static Board observe(const State& state) { return {state.cell % 128 | state.cell / 128 << 8}; }

  static Outcome step(State& state, u32 action, Random&) {
    state = {action, state.mover ^ 1};
    return {action % 16 == 0, action % 16 == 0};
  }

  // From some cells there is no hop, which truncates the game.
  static Hops hops(const State& state) {
    bool is_stuck = state.mover && state.cell % 31 == 0;
    return {{}, (5 * state.cell + 1) % Hops::gap, is_stuck ? 0 : 1 + state.cell % 7};
  }

#if OPTION_listed
  static Hops legal(const State& state) { return hops(state); }
#else
  static Bits<actions> legal(const State& state) {
    Bits<actions> set{};
    hops(state).each([&](u32 action) { set.add(action); });
    return set;
  }
#endif
};
