// What each player sees, whether or not it is their move.
#pragma once
#include "games/kit/policy.h"
#include "kernels/traits.h"

template <class Rules, class = void>
constexpr bool observes_players = false;
template <class Rules>
constexpr bool observes_players<Rules, decltype(void(Rules::observe(some<const Game::State>(), 0)))> = true;

// Finds GameDefaults' own `hand_over`, which does nothing, by what it returns.
constexpr bool hands_over =
    !is_same<decltype(Game::hand_over(some<Game::State>())), GameDefaults::Undeclared>;

constexpr bool has_views = Game::players == 1 || observes_players<Game> || hands_over;

template <class Rules = Game>
Game::Board view_of(Game::State state, int player) {
  if constexpr (observes_players<Rules>) {
    return Rules::observe(state, player);
  } else {
    if (Rules::mover(state) != player) Rules::hand_over(state);
    return Rules::observe(state);
  }
}
