// What each player sees, whether or not it is their move.
#pragma once
#include "kernels/rows.h"

template <class Rules, class = void>
constexpr bool observes_players = false;
template <class Rules>
constexpr bool observes_players<Rules, decltype(void(Rules::observe(some<const State>(), 0)))> = true;

// Finds GameDefaults' own `hand_over`, which does nothing, by what it returns.
constexpr bool hands_over =
    !is_same<decltype(some<Game>().hand_over(some<State>())), GameDefaults::Undeclared>;

constexpr bool has_views = is_general || players == 1 || observes_players<Game> || hands_over;

// It may change `now`.
template <class Rules = Game>
void write_view(i8* view, GameState& now, int player) {
  if constexpr (!is_general && observes_players<Rules>) {
    copy_bytes(view, Rules::observe(now.state, player).words, board_bytes);
  } else {
    if (!is_general && now.mover() != player) now.rules.hand_over(now.state);
    Boards::write(view, now, player);
  }
}
