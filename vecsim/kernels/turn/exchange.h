// A turn against an opponent that the host calls, a move in each launch. When no game waits for a reply,
// `step` takes the held turns through its limits, reports and restarts. Then the opponent opens in the same
// way.
#pragma once
#include "kernels/outputs/outputs.h"
#include "kernels/turn/input.h"

// vecsim.kernels.abi mirrors it.
struct Exchange {
  // `reply` is that of the host's first opponent, and `show + n` that of the nth after it.
  enum Phase : u32 { given_move, policy_move, reply, opening, show } phase;
  u32 by_policy;        // whether this turn began with a `policy_move`
  u32* anyone_asks;     // in the host's memory
  Choices* choices;     // the learner's, for `step` to report
  item::board* boards;  // these five are what the opponent is shown
  item::mask* legal;
  item::player* players;
  bool *begun, *active;  // with a row for each of the host's opponents
  Batch batch;           // in a `reply`, its input is the opponent's actions

  bool is_reply() const { return phase == reply || phase > show; }
  u32 replier() const { return phase == reply ? 0 : phase - show; }
};

// What a launch leaves to be written of a game.
enum class Shows { nothing, question, outputs };

// In a simultaneous game the opponent is asked for one seat after another.
inline u32 asked_player(const Slot& slot, const HeldTurn& held) {
  return simultaneous ? held.answers + (held.answers >= slot.seat) : slot.mover();
}

// These two return whether the opponent is to be asked.
inline bool take_own_action(const Exchange& exchange, u32 game, Slot& slot, HeldTurn& held) {
  const Batch& batch = exchange.batch;
  Choices choices = exchange.phase == Exchange::policy_move ? Agent(batch, batch.policy, game).choose(slot)
                                                            : read_choices(batch, game);
  exchange.choices[game] = as_shown(choices);
  held.state = is_waiting(slot) ? HeldTurn::idle : HeldTurn::in_turn;
  if (held.state == HeldTurn::idle) return false;
  held.turn = begin_turn(slot), held.early_end = slot.early_end, held.answers = 0;
  if (slot.early_end) return false;
  held.actions.values[simultaneous ? slot.seat : 0] = choices.values[0];
  if constexpr (simultaneous) return true;
  add_move<false>(batch, game, slot, held.actions, held.turn);
  return is_reply_due(slot, held.turn, 0);
}

inline bool take_reply(const Batch& batch, u32 game, Slot& slot, HeldTurn& held, const Action& action) {
  held.actions.values[simultaneous ? asked_player(slot, held) : 0] = action;
  ++held.answers;
  if constexpr (simultaneous) {
    if (held.answers < players - 1) return true;
    add_move<false>(batch, game, slot, held.actions, held.turn);
  } else {
    make_reply<false>(batch, game, slot, held.actions, held.turn);
  }
  return is_reply_due(slot, held.turn, held.answers);
}

#if LINEUP

inline u32 asked_member(const Slot& slot, const HeldTurn& held) {
  return member_for(asked_player(slot, held), slot.seat);
}

// Plays on until one of the host's members is to be asked, and returns whether one is.
inline bool take_compiled_replies(const Batch& batch, u32 game, Slot& slot, HeldTurn& held, bool asks) {
  while (asks && !fault_of(slot.rules) && !slot.is_stopped() && asked_member(slot, held) < Compiled::count) {
    slot.turns -= simultaneous;  // A policy chooses before its move is counted.
    const Action action = opponents_choice(batch, game, slot, asked_player(slot, held));
    slot.turns += simultaneous;
    asks = take_reply(batch, game, slot, held, action);
  }
  return asks;
}

inline void write_cues(const Exchange& exchange, u32 game, const Slot& slot, HeldTurn& held, bool asks) {
  if (held.episode.low != slot.key.low || held.episode.high != slot.key.high)
    held.episode = slot.key, held.asked = 0;
  for (u64 member = 0, at = game; member < host_members; ++member, at += exchange.batch.games) {
    const bool is_asked = asks && asked_member(slot, held) == Compiled::count + member;
    exchange.active[at] = is_asked, exchange.begun[at] = is_asked && !(held.asked >> member & 1);
    held.asked |= u64(is_asked) << member;
  }
}

#else

inline void write_cues(const Exchange& exchange, u32 game, const Slot& slot, HeldTurn& held, bool asks) {
  const bool is_first =
      simultaneous ? slot.turns == 1 && held.answers == 0 : slot.replies == opening_moves(exchange.batch);
  exchange.active[game] = asks, exchange.begun[game] = asks && is_first;
}

#endif

// Plays one game's part of the launch. The caller stores the slot.
inline Shows advance(const Exchange& exchange, u32 game, Slot& slot) {
  const Batch& batch = exchange.batch;
  if (exchange.phase == Exchange::show) return Shows::outputs;
  HeldTurn& held = held_turn(batch, game);
  bool asks = false;
  if (exchange.phase == Exchange::opening) {
    asks = slot.turns == 0 && !slot.waiting && !slot.early_end && slot.mover() != slot.seat;
    held.state = asks ? HeldTurn::in_opening : HeldTurn::idle, held.turn = {}, held.answers = 0;
  } else if (!exchange.is_reply()) {
    asks = take_own_action(exchange, game, slot, held);
  } else if (held.state != HeldTurn::idle && !slot.is_stopped()) {
#if LINEUP
    if (asked_member(slot, held) != Compiled::count + exchange.replier()) return Shows::nothing;
#endif
    asks = take_reply(batch, game, slot, held, read_choices(batch, game).values[0]);
  }
#if LINEUP
  asks = take_compiled_replies(batch, game, slot, held, asks);
#endif
  bool has_failed = slot.stop_if_failed() || slot.is_stopped();
  write_cues(exchange, game, slot, held, asks &= !has_failed);
  if (asks) return Shows::question;

  u32 state = held.state;
  held.state = HeldTurn::idle;
  if (state == HeldTurn::in_opening) return end_opening(batch, slot, held.turn), Shows::outputs;
  if (state == HeldTurn::in_turn && !has_failed) {
    if (exchange.by_policy) Agent(batch, batch.policy, game).learn(slot, as_learners(slot, held.turn));
    slot.early_end = held.turn.events & ended;  // until `step`, so that a search leaves this game alone
  }
  return Shows::nothing;
}

// Writes all but the board and the mask, and gives the slot the seat whose view those are to show.
inline void write_beside_rows(const Exchange& exchange, u32 game, Slot& slot, Shows shows) {
  const Arrays& out = exchange.batch.arrays;
  if (shows == Shows::question) {
    exchange.players[game] = slot.seat = asked_player(slot, held_turn(exchange.batch, game));
  } else if (shows == Shows::outputs) {
    out.players[game] = slot.viewer(0);
    write_rewards(out.scores, game, slot, slot.score);
  }
}

inline item::board* boards_for(const Exchange& exchange, Shows shows) {
  return shows == Shows::question ? exchange.boards : exchange.batch.arrays.boards;
}

inline item::mask* masks_for(const Exchange& exchange, Shows shows) {
  return shows == Shows::question ? exchange.legal : exchange.batch.arrays.legal;
}
