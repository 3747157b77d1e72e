// What a step leaves in the output arrays.
#pragma once
#include "kernels/turn.h"

using Mask = Cells<Game::actions>;

inline Mask mask_of(const Legal& legal) {
  Mask mask{};
  mask.set(legal, 1);
  return mask;
}

// Writes one game's row of an array by itself.
template <class Packed>
void write_alone(i8* array, u32 game, const Packed& cells) {
  i8* row = array + u64(game) * Packed::size;
#ifdef __CUDACC__
  // engine/outputs.py checks this. Saying it gets the widest stores.
  row = static_cast<i8*>(__builtin_assume_aligned(row, smaller(16, Packed::size & -Packed::size)));
#endif
  copy_bytes(row, cells.words, Packed::size);
}

// Everything but the board and the mask, which each back end writes in its own way.
inline void write_scalars(const Outputs& out, u32 game, const Standing& standing, Move move) {
  if (Game::players > 1 || out.players) out.players[game] = Game::mover(standing.state);
  out.scores[game] = standing.score;
  out.turns[game] = standing.turns;
  out.rewards[game] = move.reward;
  out.terminated[game] = move.events & terminated;
  out.truncated[game] = move.events & (truncated | at_limit);  // gymnasium's TimeLimit may set both flags
  if (GYMNASIUM) out.ended[game] = move.events & ended;
}

inline void write_final_scalars(const Outputs& out, u32 game, const Standing& standing) {
  out.final_scores[game] = standing.score;
  out.final_turns[game] = standing.turns;
  if (GYMNASIUM && Game::players > 1) out.final_players[game] = Game::mover(standing.state);
}

inline void write_game_alone(const Outputs& out, u32 game, const Standing& standing, Move move) {
  write_alone(out.boards, game, Game::observe(standing.state));
  write_alone(out.legal, game, mask_of(standing.legal));
  write_scalars(out, game, standing, move);
}

// `now` counts the steps before this one. A game that did not move, or chose no real action, gets -1.
inline void keep_action(const Batch& batch, u64 now, u32 game, u32 action, u32 events) {
  bool is_real = action < Game::actions && !(events & waited);
  batch.kept.ring[now % batch.kept.steps * batch.games + game] = is_real ? i16(action) : -1;
}
