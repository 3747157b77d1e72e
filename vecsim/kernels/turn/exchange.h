// A turn against an opponent that the host calls, a move in each launch. When no game waits for a reply,
// `step` takes the held turns through its limits, reports and restarts. Then the opponent opens in the same
// way.
#pragma once
#include "kernels/outputs/outputs.h"
#include "kernels/turn/input.h"

// vecsim.kernels.abi mirrors it.
struct Exchange {
  enum Phase : u32 { given_move, policy_move, reply, opening, show } phase;
  u32 by_policy;        // whether this turn began with a `policy_move`
  u32* anyone_asks;     // in the host's memory
  Choices* choices;     // the learner's, for `step` to report
  item::board* boards;  // these five are what the opponent is shown
  item::mask* legal;
  item::player* players;
  bool *begun, *active;
  Batch batch;  // in a `reply`, its input is the opponent's actions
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

inline bool take_reply(const Batch& batch, u32 game, Slot& slot, HeldTurn& held) {
  held.actions.values[simultaneous ? asked_player(slot, held) : 0] = read_choices(batch, game).values[0];
  ++held.answers;
  if constexpr (simultaneous) {
    if (held.answers < players - 1) return true;
    add_move<false>(batch, game, slot, held.actions, held.turn);
  } else {
    make_reply<false>(batch, game, slot, held.actions, held.turn);
  }
  return is_reply_due(slot, held.turn, held.answers);
}

// Plays one game's part of the launch. The caller stores the slot.
inline Shows advance(const Exchange& exchange, u32 game, Slot& slot) {
  const Batch& batch = exchange.batch;
  if (exchange.phase == Exchange::show) return Shows::outputs;
  HeldTurn& held = held_turn(batch, game);
  bool asks = false;
  if (exchange.phase == Exchange::opening) {
    asks = slot.turns == 0 && !slot.waiting && !slot.early_end && slot.mover() != slot.seat;
    held.state = asks ? HeldTurn::in_opening : HeldTurn::idle, held.turn = {}, held.answers = 0;
  } else if (exchange.phase != Exchange::reply) {
    asks = take_own_action(exchange, game, slot, held);
  } else if (held.state != HeldTurn::idle && !slot.is_stopped()) {
    asks = take_reply(batch, game, slot, held);
  }
  bool has_failed = slot.stop_if_failed() || slot.is_stopped();
  exchange.active[game] = asks &= !has_failed;
  exchange.begun[game] =
      asks && (simultaneous ? slot.turns == 1 && held.answers == 0 : slot.replies == opening_moves(batch));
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
