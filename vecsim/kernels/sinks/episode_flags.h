// What adapters need beside the usual outputs, so that their step stays one launch.
#pragma once

struct EpisodeFlags : Sink {
  static void write(const Batch& batch, u32 game, const GameState&, const Move& move) {
    batch.arrays.ended[game] = move.events & ended;
    if (move.events & at_limit) batch.arrays.truncated[game] = true;  // even if the rules ended it too
  }

  static void write_final(const Batch& batch, u32 game, const GameState& last) {
    if (players > 1) batch.arrays.final_players[game] = last.viewer(0);
  }
};
