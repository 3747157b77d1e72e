// Writes what an Env's `step` returns beside the usual outputs: its exact reward, and its info.
#pragma once

struct Infos : Sink {
  static constexpr int size = larger(1, Extras::info_bytes);
  static constexpr bool has_finals = Extras::info_bytes > 0 && autoreset == Autoreset::same_step;

  static void write(const Batch& batch, GameIndex game, const GameState& now, const Move& move) {
    write_out(batch.arrays.exact_rewards + game, value_at(move.reward, 0));
    write_info(batch.arrays.infos, game, now);
    if constexpr (has_finals)  // so that no flag of an earlier episode stays set
      if (!(move.events & ended)) write_zeros<size>(batch.arrays.final_infos + u64(game) * size);
  }

  static void write_final(const Batch& batch, u32 game, const GameState& last) {
    if (has_finals) write_info(batch.arrays.final_infos, game, last);
  }

  template <class Now>
  static void write_info(i8* array, u64 game, const Now& now) {
    if constexpr (Extras::info_bytes > 0) now.rules.inform(now.state, aligned_for<size>(array + game * size));
  }
};
