// The flags of an episode's end, which stay set while the game waits for its restart.
#pragma once

struct LastingFlags : Sink {
  static void write(const Batch& batch, GameIndex game, const GameState&, const Move& move) {
    auto set = [&](auto& flag, u32 events) {
      flag = (flag & bool(move.events & waited)) | bool(move.events & events);
    };
    set(batch.arrays.lasting_done[game], ended);
    set(batch.arrays.lasting_terminated[game], terminated);
    set(batch.arrays.lasting_truncated[game], truncated | at_limit);
  }
};
