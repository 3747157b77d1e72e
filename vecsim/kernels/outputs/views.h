// What each player sees, whether or not it is their move.
#pragma once
#include "kernels/outputs/rows.h"

template <class Rules, class = void>
constexpr bool observes_players = false;
template <class Rules>
constexpr bool observes_players<Rules, decltype(void(Rules::observe(some<const State>(), 0)))> = true;

// Finds GameDefaults' own `hand_over`, which does nothing, by what it returns.
constexpr bool hands_over =
    !is_same<decltype(some<Game>().hand_over(some<State>())), GameDefaults::Undeclared>;

// The rules may take the player as an argument even where they need not.
constexpr bool shows_players =
    !observes_by_player && (declares_planes ? has_players_planes<Game> : observes_players<Game>);

constexpr bool has_views = observes_by_player || players == 1 || shows_players || hands_over;

// It may change `now`.
template <class Rules = Game>
void write_view(i8* view, GameState& now, int player) {
  if constexpr (!shows_players || declares_planes) {
    if (!observes_by_player && !shows_players && now.mover() != player) now.rules.hand_over(now.state);
    Boards::write(view, now, player);
  } else if constexpr (shows_planes) {
    PlaneBoards::write_bits(view,
                            flattened(DefaultPlanes<Rules>::of(Rules::observe(now.state, player), player)));
  } else if constexpr (needs_cast) {
    CastBoards::write_board(view, Rules::observe(now.state, player));
  } else {
    copy_bytes(view, Rules::observe(now.state, player).words, board_bytes);
  }
}
