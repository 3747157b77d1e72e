// Plays a uniformly random legal action.
#pragma once
#include "games/kit/policy.h"

struct Policy : PolicyDefaults {
  static constexpr bool always_legal = true;

  template <class Rules = Game>
  static auto choose(const Position& position, Random& random, float*, Memory&) {
    if constexpr (vecsim::engine::is_discrete && !vecsim::engine::has_legal) {
      return random.below(Legal::size);
    } else if constexpr (vecsim::engine::is_discrete) {
      return any_of(position.legal, random);
    } else {
      typename Rules::Action action;
      vecsim::each_index<Rules::Action::size>(
          [&](int i) { Rules::sample(action[i], Rules::action_bounds(i), random); });
      return action;
    }
  }
};

// A suitable batch: the games on a GPU, those on a CPU, and those more for each of its threads.
HINT(batch, 1048576, 4096, 0);
