// Keeps each episode's score. Episode e of game i has place e * games + i, and is played only if that exists.
#pragma once

struct Quota : Sink {
  static constexpr bool retires_games = true;

  static u64 next_place(const Batch& batch, u32 game) {
    return u64(batch.arrays.quota_played[game]) * batch.games + game;
  }

  static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
    u64 place = next_place(batch, game);
    ++batch.arrays.quota_played[game];
    write_rewards(batch.arrays.quota_scores, place, slot, slot.score);
    return place + batch.games < batch.arrays.quota;
  }
};
