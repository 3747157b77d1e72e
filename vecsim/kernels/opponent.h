// With OPPONENT, a turn is the learner's move and all the replies to it.
#pragma once
#include "kernels/agent.h"

constexpr u32 max_replies = 1000;  // in a row; a game that never hands the move back is truncated

// Neighbours start on different seats, so that a batch is always balanced.
inline u32 first_seat(const Batch& batch, u32 game) {
  return batch.seat == alternate ? (batch.first_game + game) % 2 : batch.seat;
}

inline u32 next_seat(const Batch& batch, const Slot& slot) { return slot.seat ^ (batch.seat == alternate); }

// Plays until the learner is to move or the episode is over. `events` are those so far; returns them all.
inline u32 reply(const Batch& batch, u32 game, Slot& slot, u32 events) {
  for (u32 count = 0; !(events & ended); ++count) {
    if (slot.moves() >= Game::max_turns || count == max_replies || !slot.legal.any()) {
      events |= truncated;
    } else if (Game::mover(slot.state) == slot.seat) {
      break;
    } else {
      u32 action = Agent<Opponent>(batch, batch.opponent, game).choose(slot);
      ++slot.replies;
      events |= make_move<Opponent::always_legal>(batch, game, slot, action).events & (terminated | wrapped);
    }
  }
  if (Game::mover(slot.state) != slot.seat) {  // even the last board is the learner's
    Game::hand_over(slot.state);
    slot.legal = Legal::all();
  }
  return events;
}

inline void let_opponent_open(const Batch& batch, u32 game, Slot& slot) {
  slot.early_end = reply(batch, game, slot, 0) & ended;
  if (slot.early_end) slot.legal = Legal::all();
}

// The first turn's reward includes what the opening brought, so that rewards add up to the score.
template <bool known_legal>
Move exchange_moves(const Batch& batch, u32 game, Slot& slot, u32 action) {
  i32 before = slot.turns == 1 ? 0 : slot.score;
  u32 events = slot.early_end;
  if (!events) events = reply(batch, game, slot, make_move<known_legal>(batch, game, slot, action).events);
  return {slot.score - before, events};
}
