// With OPENINGS, the engine plays each episode's first moves at random, before any player sees the game.
#pragma once
#include "kernels/turn/move.h"

template <class Given = Batch>
i32 opening_moves(const Given& batch) {
  if constexpr (OPENINGS) return batch.arrays.openings;
  return 0;
}

// Games that take the seats in turn share their keys, so that each opening is played from every seat.
inline u64 key_index(const Batch& batch, u32 game) {
  u64 index = batch.first_game + game;
  return OPENINGS && OPPONENT && batch.seat == alternate ? index / players : index;
}

template <class Rules = Game>
auto any_action(const Legal& legal, Random& random) {
  if constexpr (is_discrete) {
    return any_of(legal, random);
  } else {
    typename Rules::Action action;
    each_index<ActionShape::size>([&](int i) { Rules::sample(action[i], Rules::action_bounds(i), random); });
    return action;
  }
}

// Returns the events. Against an opponent, none of these moves is a turn of the learner's.
inline u32 play_opening(const Batch& batch, u32 game, Slot& slot) {
  i32 limit = OPPONENT ? Game::max_turns : batch.max_turns;
  while (slot.moves() < opening_moves(batch) && !fault_of(slot.rules)) {
    if (!slot.can_move()) return truncated;
    Random random(slot.key, slot.moves(), Random::Stream(0x3c6ef372));
    Actions actions;
    each_mover([&](int player) { actions.values[player] = any_action(slot.legal_for(player), random); });
    ++(OPPONENT ? slot.replies : slot.turns);
    u32 events = make_move<true>(batch, game, slot, actions).events;
    batch.history.head->count_wraps(events);
    if (events & ended) return events & ended;
    if (slot.moves() >= limit || !slot.can_move()) return truncated;
  }
  return 0;
}
