// What a step leaves in the output arrays.
#pragma once
#include "kernels/outputs/rows.h"
#include "kernels/turn/turn.h"

// Everything but the board and the mask, which each back end writes in its own way.
inline void write_scalars(const Batch& batch, GameIndex game, const GameState& now, const Move& move) {
  const Arrays& out = batch.arrays;
  if (players > 1 || out.players) write_out(out.players + game, now.viewer(0));
  write_rewards(out.scores, game, now, now.score);
  write_out(out.turns + game, now.turns);
  write_rewards(out.rewards, game, now, move.reward);
  write_out(out.terminated + game, move.events & terminated);
  write_out(out.truncated + game, move.events & truncated);
  Sinks::write(batch, game, now, move);
}

inline void write_final_scalars(const Batch& batch, u32 game, const GameState& last) {
  write_rewards(batch.arrays.final_scores, game, last, last.score);
  batch.arrays.final_turns[game] = last.turns;
  Sinks::write_final(batch, game, last);
}

inline void write_rows_alone(const Batch& batch, GameIndex game, const GameState& now) {
  write_alone<Boards>(batch.arrays.boards, game, now);
  if constexpr (is_discrete) write_alone<Masks>(batch.arrays.legal, game, now);
}

inline void write_game_alone(const Batch& batch, u32 game, const GameState& now, const Move& move) {
  write_rows_alone(batch, game, now);
  write_scalars(batch, game, now, move);
}

inline void write_finals_alone(const Batch& batch, u32 game, const GameState& last) {
  write_alone<Boards>(batch.arrays.final_boards, game, last);
  if constexpr (is_discrete) write_alone<Masks>(batch.arrays.final_legal, game, last);
  write_final_scalars(batch, game, last);
}
