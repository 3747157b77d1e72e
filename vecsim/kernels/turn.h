// One turn of one game, with the engine's chores: illegal actions, limits and restarts.
// Both back ends call exactly these functions, which is why they agree.
#pragma once
#include "kernels/opponent.h"

constexpr u32 max_stalls = 100;  // illegal actions in a row that truncate an episode

inline Slot start_episode(const Batch& batch, u32 game, Key key, u32 seat) {
  Random chance(key, 0, Random::for_game);
  Slot slot{};
  slot.state = Game::reset(chance);
  slot.legal = legal_in(slot.state);
  slot.key = key;
  if (OPPONENT) slot.seat = seat, let_opponent_open(batch, game, slot);
  return slot;
}

template <class Memory>
void clear_row(void* rows, u32 game) {
  for (u64 i = 0; i < bytes_of<Memory>; ++i) static_cast<u8*>(rows)[game * sizeof(Memory) + i] = 0;
}

// What `reset` makes of a game that it was asked to restart.
inline Slot reset_game(const Batch& batch, u32 game, const Slot& old) {
  if (batch.reseed) {
    clear_row<Game::Memory>(batch.game_memory, game);
    if (OPPONENT && Opponent::remembers) clear_row<Opponent::Memory>(batch.opponent.memory, game);
  }
  Key key =
      batch.reseed ? Key::of_first_episode(batch.seed, batch.first_game + game) : old.key.of_next_episode();
  return start_episode(batch, game, key, batch.reseed ? first_seat(batch, game) : next_seat(batch, old));
}

// The common part of a turn. It touches nothing but this game, so that it vectorises.
template <bool known_legal>
Move play(const Batch& batch, u32 game, Slot& slot, u32 action) {
  if (is_waiting(slot)) return {0, waited};
  ++slot.turns;
  Move move = OPPONENT ? exchange_moves<known_legal>(batch, game, slot, action)
                       : make_move<known_legal>(batch, game, slot, action);

  // A game that cannot move and does not end is broken; truncating it keeps every policy safe.
  u32 cut = slot.legal.any() ? 0u : truncated;
  cut |= slot.stalls >= max_stalls ? truncated : 0u;
  cut |= slot.turns >= batch.max_turns ? truncated | at_limit : 0u;
  static_assert(truncated == terminated << 1);
  move.events |= cut & ~((move.events & terminated) << 1);  // never both; GCC would not vectorise a bool here
  return move;
}

// The events that lead to a restart, or that the history counts.
constexpr u32 eventful =
    ended | illegal | (may_wrap ? wrapped : 0u) | (autoreset == Autoreset::next_step ? waited : 0u);

// Whether games that wait have nothing left to do in this launch.
constexpr bool may_stop_early =
    (autoreset == Autoreset::disabled || Sinks::retires_games) && !Sinks::needs_every_step;

// The rare part of a turn, for a move with events, is these two. Between them, the slot is the final
// position.
inline void end_if_over(Slot& slot, u32 events) {
  if (!(events & ended)) return;
  if (events & terminated || !slot.legal.any()) slot.legal = Legal::all();
  slot.waiting = 1, slot.stalls = events & (ended | at_limit);
}

inline void restart(const Batch& batch, u32 game, Slot& slot) {
  slot = start_episode(batch, game, slot.key.of_next_episode(), next_seat(batch, slot));
}

inline bool restart_if_due(const Batch& batch, u32 game, Slot& slot, u32 events) {
  static_assert(!Sinks::retires_games || autoreset == Autoreset::same_step);
  bool may_restart = events & ended && Sinks::after_episode(batch, game, slot);
  bool is_due =
      autoreset == Autoreset::same_step ? may_restart : autoreset == Autoreset::next_step && events & waited;
  if (is_due) restart(batch, game, slot);
  return is_due;
}
