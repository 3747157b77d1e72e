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
  // engine/buffers.py checks this. Saying it gets the widest stores.
  row = static_cast<i8*>(__builtin_assume_aligned(row, smaller(16, Packed::size & -Packed::size)));
#endif
  copy_bytes(row, cells.words, Packed::size);
}

// Everything but the board and the mask, which each back end writes in its own way.
inline void write_scalars(const Batch& batch, u32 game, const GameState& now, Move move) {
  const Arrays& out = batch.arrays;
  if (Game::players > 1 || out.players) out.players[game] = Game::mover(now.state);
  out.scores[game] = now.score;
  out.turns[game] = now.turns;
  out.rewards[game] = move.reward;
  out.terminated[game] = move.events & terminated;
  out.truncated[game] = move.events & truncated;
  Sinks::write(batch, game, now, move);
}

inline void write_final_scalars(const Batch& batch, u32 game, const GameState& last) {
  batch.arrays.final_scores[game] = last.score;
  batch.arrays.final_turns[game] = last.turns;
  Sinks::write_final(batch, game, last);
}

inline void write_game_alone(const Batch& batch, u32 game, const GameState& now, Move move) {
  write_alone(batch.arrays.boards, game, Game::observe(now.state));
  write_alone(batch.arrays.legal, game, mask_of(now.legal));
  write_scalars(batch, game, now, move);
}

inline void write_finals_alone(const Batch& batch, u32 game, const GameState& last) {
  write_alone(batch.arrays.final_boards, game, Game::observe(last.state));
  write_alone(batch.arrays.final_legal, game, mask_of(last.legal));
  write_final_scalars(batch, game, last);
}
