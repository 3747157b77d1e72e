// One move in one game, by whoever is to make it.
#pragma once
#include "kernels/sinks/sink.h"
#include "kernels/turn/decisions.h"

// Among several players, an illegal action costs whoever played it.
inline Reward penalties(const Slot& slot, const Actions& actions) {
  Reward reward{};
  each_index<reward_count>([&](int player) {
    bool offends = simultaneous ? !slot.allows(player, actions.values[player % movers])
                                : players > 1 && (!has_reward_each || player == slot.mover());
    if (offends) value_at(reward, player) -= Score(Declarations::illegal_penalty);
  });
  return reward;
}

// Tells the learner's illegal actions from the opponent's. Where all move at once, there may be both.
inline u32 offences(const Slot& slot, const Actions& actions) {
  if (!simultaneous) return slot.mover() == slot.seat ? illegal : forfeit;
  u32 events = 0;
  each_mover([&](int player) {
    if (!slot.allows(player, actions.values[player])) events |= player == slot.seat ? illegal : forfeit;
  });
  return events;
}

// A double that passes the largest float counts too, since `rewards` shows it as infinite.
inline u32 check_finite(float reward) { return magnitude(reward) <= 0x1.fffffep127f ? 0u : not_finite; }

// These two return the events that the gain causes.
inline u32 add_to_score(i32& score, i32 gain) {
  i32 before = score;
  score = plus(score, gain);
  return may_wrap ? (before ^ score) & (gain ^ score) & wrapped : 0;
}
template <class Float>
u32 add_to_score(Float& score, Float gain) {
  score += gain;
  return check_finite(gain);
}

template <class Each>
const Played& as_played(const Each& actions) {
  if constexpr (simultaneous)
    return actions;
  else
    return actions.values[0];
}

// The caller has counted the move already.
template <bool known_legal>
Move make_move(const Batch& batch, u32 game, Slot& slot, const Actions& actions) {
  if (DRY_RUN && batch.decisions[game].is_paused) return {{}, terminated};    // No action has been chosen.
  constexpr bool is_trusted = known_legal && !(has_legal && has_parameters);  // a change may leave no action
  bool is_legal = true;
  if constexpr (!is_trusted)
    each_mover([&](int player) { is_legal &= slot.allows(player, actions.values[player]); });
  bool by_other = players > 1 && slot.mover() != slot.seat;
  constexpr bool illegal_ends = players > 1 || Game::illegal_action == Illegal::ends_episode;
  Move move = {{}, illegal | (illegal_ends ? terminated : 0u)};
  ++slot.stalls;
  slot.add_to_trace(actions);
  if constexpr (!DRY_RUN) Sinks::before_move(batch, game, slot, actions);
  if (is_legal) {
    Random chance(slot.key, slot.moves(), Random::for_game);
    StepResult outcome =
        call_step(slot.rules, slot.state, as_played(actions), chance, memory_of(batch, game));
    move = {outcome.reward, outcome.over ? terminated : 0u};
    if (is_cut(outcome)) move.events |= outcome.over ? at_limit : truncated;
    may_raise && !is_env && outcome.over ? slot.allow_all()
                                         : slot.update_legal();  // rules may not expect to be asked
    slot.stalls = 0;
  } else {
    move.reward = penalties(slot, actions);
    if (OPPONENT) move.events = terminated | offences(slot, actions);
  }
  Reward gain = for_other_if(by_other, move.reward);
  each_index<reward_count>([&](int i) {
    u32 events = add_to_score(value_at(slot.score, i), value_at(gain, i));
    // The history has the other players' scores as measures, and against an opponent not at all.
    move.events |= !(may_wrap && has_reward_each) || i == slot.seat ? events : OPPONENT ? 0 : events >> 1;
  });
  if (OPPONENT) move.reward = gain;
  return move;
}
