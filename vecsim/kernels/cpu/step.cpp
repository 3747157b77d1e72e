// The kernels that every simulator has. The policy compiled in here is random play.
#include "kernels/cpu/lanes.h"

EXPORTED void reset(const Batch& batch, u32 threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      Tile& tile = batch.tiles[first / TILE_GAMES];
      for (u32 lane = 0, game = first; lane < count; ++lane, ++game) {
        if (batch.input.data && !batch.input.at<u8>(game)) continue;
        Slot slot = reset_game(batch, game, tile.load(lane));
        tile.store(lane, slot);
        write_game_alone(batch, game, slot, {});
      }
    });
  });
}

EXPORTED void random_actions(const Batch& batch, u32 threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      Lanes lanes(batch, first, count);
      lanes.choose();
      copy_bytes(batch.random_actions + first, lanes.actions, count * sizeof(i32));
    });
  });
}

EXPORTED void step(const Batch& batch, u32 threads) {
  with_history(batch.history, batch.games, 1, threads, [&](Tally& tally, u32 first, u32 count) {
    Lanes lanes(batch, first, count);
    for (u32 lane = 0; lane < count; ++lane)
      lanes.actions[lane] = batch.input.action_of(batch.input.bits_at(first + lane));
    lanes.play_actions<false>();
    lanes.settle_events(tally, 0);
    lanes.finish();
  });
}
