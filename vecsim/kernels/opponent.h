// With OPPONENT, a turn is the learner's move and those of all the other seats.
#pragma once
#include "kernels/agent.h"
#include "kernels/opening.h"

constexpr u32 max_replies = 1000;  // in a row; a game that never hands the move back is truncated

// Neighbours start on different seats, so that a batch is always balanced.
inline u32 first_seat(const Batch& batch, u32 game) {
  return batch.seat == alternate ? (batch.first_game + game) % players : batch.seat;
}

inline u32 next_seat(const Batch& batch, const Slot& slot) {
  return (slot.seat + (batch.seat == alternate)) % players;
}

// The actions of the next move: the opponent's, but for the learner's own where all move at once.
inline Actions with_opponents(const Batch& batch, u32 game, const Slot& slot, const Action& own) {
  Actions actions;
  Agent<Opponent> opponent(batch, batch.opponent, game);
  each_mover([&](u32 i) {
    actions.values[i] =
        simultaneous && i == slot.seat ? own : opponent.choose_for(slot, simultaneous ? i : slot.mover());
  });
  return actions;
}

// Plays until the learner is to move or the episode is over, and adds what happens to the turn.
inline void reply(const Batch& batch, u32 game, Slot& slot, Move& turn) {
  if constexpr (simultaneous) return;
  for (u32 count = 0; !(turn.events & ended); ++count) {
    if (slot.moves() >= Game::max_turns || count == max_replies || !slot.can_move()) {
      turn.events |= truncated;
    } else if (slot.mover() == slot.seat) {
      break;
    } else {
      Actions actions = with_opponents(batch, game, slot, {});
      ++slot.replies;
      Move move = make_move<Opponent::always_legal>(batch, game, slot, actions);
      add_reward(turn.reward, move.reward);
      turn.events |= move.events & ~illegal;
    }
  }
  if (slot.mover() != slot.seat) {  // even the last board is the learner's
    if constexpr (!is_general) slot.rules.hand_over(slot.state);
    slot.allow_all();
  }
}

inline void let_opponent_open(const Batch& batch, u32 game, Slot& slot) {
  Move opening = {{}, slot.early_end};
  reply(batch, game, slot, opening);
  slot.early_end = opening.events & ended;
  if (slot.early_end) slot.allow_all();
}

// Only a simultaneous game needs the opponent's actions for the learner's move.
inline Actions with_learner(const Batch& batch, u32 game, const Slot& slot, const Action& own) {
  if constexpr (simultaneous) return with_opponents(batch, game, slot, own);
  return {own};
}

// Every place gets the learner's reward, as a restart may change its seat before that is written.
inline Move as_learners(const Slot& slot, Move turn) {
  Score own = slot.own(turn.reward);
  each_index<reward_count>([&](int i) { value_at(turn.reward, i) = own; });
  return turn;
}

template <bool known_legal>
Move exchange_moves(const Batch& batch, u32 game, Slot& slot, const Action& own) {
  Actions actions = with_learner(batch, game, slot, own);
  // The first turn's reward includes what the opening brought, so that rewards add up to the score.
  Move turn = {slot.turns++ == 0 ? slot.score : Reward{}, slot.early_end};
  for (int i = 0; has_floats && i < reward_count; ++i) turn.events |= check_finite(value_at(turn.reward, i));
  if (slot.early_end) return turn;
  Move move =
      make_move < known_legal && (!simultaneous || Opponent::always_legal) > (batch, game, slot, actions);
  add_reward(turn.reward, move.reward);
  turn.events |= move.events;
  reply(batch, game, slot, turn);
  return turn;
}
