// Writes what adapters need beside the usual outputs, so that their step stays one launch.
#pragma once

struct EpisodeFlags : Sink {
  static void write(const Batch& batch, GameIndex game, const GameState&, const Move& move) {
    batch.arrays.ended[game] = move.events & ended;
    batch.arrays.truncated[game] = move.events & (truncated | at_limit);  // even if the rules ended it too
    for (u64 view = 0, row = u64(game) * views; views > 1 && view < views; ++view, ++row) {
      batch.arrays.view_terminated[row] = move.events & terminated;
      batch.arrays.view_truncated[row] = move.events & (truncated | at_limit);
      batch.arrays.view_ended[row] = move.events & ended;
    }
  }

  static void write_final(const Batch& batch, u32 game, const GameState& last) {
    if (players > 1) batch.arrays.final_players[game] = last.viewer(0);
    write_measures(batch.arrays.final_measures, game, last);
  }

  template <class Last>
  static void write_measures(float* array, u64 game, const Last& last) {
    if constexpr (own_measures > 0) {
      auto measures = last.rules.measure(last.state);
      for (int view = 0; view < views; ++view)
        each_index<own_measures>(
            [&](int i) { array[(game * views + view) * own_measures + i] = measures[i]; });
    }
  }
};
