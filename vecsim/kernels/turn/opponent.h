// With OPPONENT, a turn is the learner's move and those of all the other seats. A compiled opponent makes its
// moves here. With HOST_OPPONENT, exchange.h makes the same moves over several launches.
#pragma once
#include "kernels/turn/agent.h"
#include "kernels/turn/opening.h"

constexpr u32 max_replies = 1000;  // in a row; a game that never hands the move back is truncated

// Neighbours start on different seats, so that a batch is always balanced.
inline u32 first_seat(const Batch& batch, u32 game) {
  return batch.seat == alternate ? (batch.first_game + game) % players : batch.seat;
}

inline u32 next_seat(const Batch& batch, const Slot& slot) {
  return (slot.seat + (batch.seat == alternate)) % players;
}

// Every place gets the learner's reward, as a restart may change its seat before that is written.
inline Move as_learners(const Slot& slot, Move turn) {
  Score own = slot.own(turn.reward);
  each_index<reward_count>([&](int i) { value_at(turn.reward, i) = own; });
  return turn;
}

// The first turn's reward includes what the opening brought, so that rewards add up to the score.
inline Move begin_turn(Slot& slot) {
  Move turn = {slot.turns++ == 0 ? slot.score : Reward{}, slot.early_end};
  for (int i = 0; has_floats && i < reward_count; ++i) turn.events |= check_finite(value_at(turn.reward, i));
  return turn;
}

template <bool known_legal>
void add_move(const Batch& batch, u32 game, Slot& slot, const Actions& actions, Move& turn) {
  Move move = make_move<known_legal>(batch, game, slot, actions);
  add_reward(turn.reward, move.reward);
  turn.events |= move.events;
}

template <bool known_legal>
void make_reply(const Batch& batch, u32 game, Slot& slot, const Actions& actions, Move& turn) {
  ++slot.replies;
  add_move<known_legal>(batch, game, slot, actions, turn);
}

// `count` is the number of replies in a row so far.
inline bool is_cut_off(const Slot& slot, u32 count) {
  return slot.moves() >= Game::max_turns || count == max_replies || !slot.can_move();
}

// Even the last board is the learner's.
inline void hand_back(Slot& slot) {
  if (slot.mover() == slot.seat) return;
  if constexpr (!observes_by_player) slot.rules.hand_over(slot.state);
  slot.allow_all();
}

inline void end_opening(const Batch& batch, Slot& slot, const Move& opening) {
  batch.history.head->count_wraps(opening.events);
  slot.early_end = opening.events & (ended | forfeit);
  if (slot.early_end) slot.allow_all();
}

#if LINEUP

// The member for that player must be a compiled one.
inline Action opponents_choice(const Batch& batch, u32 game, const Slot& slot, u32 player) {
  Action action{};
  const u32 wanted = member_for(player, slot.seat);
  Compiled::each([&](auto member) {
    if (member.number != wanted) return;
    const Agent<typename decltype(member)::Rule> agent(batch, buffers_of(batch, wanted), game, wanted);
    action = agent.choose_for(slot, player);
  });
  return action;
}

#elif !HOST_OPPONENT

inline Action opponents_choice(const Batch& batch, u32 game, const Slot& slot, u32 player) {
  return Agent<Opponent>(batch, batch.opponent, game).choose_for(slot, player);
}

#endif

#if HOST_OPPONENT

// If no reply is due, the turn is over.
inline bool is_reply_due(Slot& slot, Move& turn, u32 count) {
  if constexpr (simultaneous) return false;
  if (!(turn.events & ended) && is_cut_off(slot, count)) turn.events |= truncated;
  if (!(turn.events & ended) && slot.mover() != slot.seat) return true;
  hand_back(slot);
  return false;
}

// Any reply is left to exchange.h.
inline void let_opponent_open(const Batch& batch, u32, Slot& slot) {
  Move opening = {{}, slot.early_end};
  if (!is_reply_due(slot, opening, 0)) end_opening(batch, slot, opening);
}

inline HeldTurn& held_turn(const Batch& batch, u32 game) {
  return static_cast<HeldTurn*>(batch.opponent.memory)[game];
}

// They have been played already.
template <bool>
Move exchange_moves(const Batch& batch, u32 game, Slot& slot, const Action&) {
  const HeldTurn& held = held_turn(batch, game);
  slot.early_end = held.early_end;
  return held.turn;
}

#else

// The actions of the next move: the opponent's, but for the learner's own where all move at once.
inline Actions with_opponents(const Batch& batch, u32 game, const Slot& slot, const Action& own) {
  Actions actions;
  each_mover([&](u32 i) {
    const u32 player = simultaneous ? i : slot.mover();
    actions.values[i] = simultaneous && i == slot.seat ? own : opponents_choice(batch, game, slot, player);
  });
  return actions;
}

// Plays until the learner is to move or the episode is over, and adds what happens to the turn.
inline void reply(const Batch& batch, u32 game, Slot& slot, Move& turn) {
  if constexpr (simultaneous) return;
  for (u32 count = 0; !(turn.events & ended); ++count) {
    if (is_cut_off(slot, count))
      turn.events |= truncated;
    else if (slot.mover() == slot.seat)
      break;
    else
      make_reply<Opponent::always_legal>(batch, game, slot, with_opponents(batch, game, slot, {}), turn);
  }
  hand_back(slot);
}

inline void let_opponent_open(const Batch& batch, u32 game, Slot& slot) {
  Move opening = {{}, slot.early_end};
  reply(batch, game, slot, opening);
  end_opening(batch, slot, opening);
}

// Only a simultaneous game needs the opponent's actions for the learner's move.
inline Actions with_learner(const Batch& batch, u32 game, const Slot& slot, const Action& own) {
  if constexpr (simultaneous) return with_opponents(batch, game, slot, own);
  return {own};
}

template <bool known_legal>
Move exchange_moves(const Batch& batch, u32 game, Slot& slot, const Action& own) {
  constexpr bool are_legal = known_legal && (!simultaneous || Opponent::always_legal);
  Actions actions = with_learner(batch, game, slot, own);
  Move turn = begin_turn(slot);
  if (slot.early_end) return turn;
  add_move<are_legal>(batch, game, slot, actions, turn);
  reply(batch, game, slot, turn);
  return turn;
}

#endif
