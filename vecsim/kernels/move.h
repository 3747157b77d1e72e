// One move in one game, by whoever is to make it.
#pragma once
#include "kernels/sink.h"

inline Game::Memory* memory_of(const Batch& batch, u32 game) {
  return static_cast<Game::Memory*>(batch.game_memory) + game;
}

// The caller has counted the move already. The reward is the mover's.
template <bool known_legal>
Move make_move(const Batch& batch, u32 game, Slot& slot, u32 action) {
  bool is_legal = known_legal || slot.legal.has(action);
  bool by_scorer = Game::players == 1 || Game::mover(slot.state) == slot.seat;
  constexpr bool illegal_ends = Game::players == 2 || Game::illegal_action == Illegal::ends_episode;
  Move move = {Game::players == 2 ? -1 : 0, illegal | (illegal_ends ? terminated : 0u)};
  ++slot.stalls;
  if (is_legal) {
    Random chance(slot.key, slot.moves(), Random::for_game);
    Outcome outcome = follow_rules(slot.state, action, chance, memory_of(batch, game));
    move = {outcome.reward, outcome.over ? terminated : 0u};
    slot.legal = legal_in(slot.state);
    slot.stalls = 0;
  }
  i32 before = slot.score, gain = by_scorer ? move.reward : -move.reward;
  slot.score = u32(before) + u32(gain);
  if (may_wrap) move.events |= (before ^ slot.score) & (gain ^ slot.score) & wrapped;
  return move;
}
