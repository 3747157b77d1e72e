// The kernels that every simulator has. The policy compiled in here is random play.
#include "kernels/abi/describe.h"
#include "kernels/cpu/group.h"

EXPORTED void describe(const Description& description, u32) { fill_description(description); }

EXPORTED void reset(const Batch& batch, u32 threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      Tile& tile = batch.tiles[first / TILE_GAMES];
      for (u32 lane = 0, game = first; lane < count; ++lane, ++game) {
        if (batch.input.data && !batch.input.at<u8>(game)) continue;
        Slot slot;
        tile.load(lane, slot);
        reset_game(batch, game, slot);
        tile.store(lane, slot);
        write_game_alone(batch, game, slot, {});
      }
    });
  });
}

EXPORTED void random_actions(const Batch& batch, u32 threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      each_group(batch, first, count, [](auto&& games) { games.choose(), games.write_choices(); });
    });
  });
}

EXPORTED void step(const Batch& batch, u32 threads) {
  with_history(batch.history, batch.games, 1, threads, [&](Tally& tally, u32 first, u32 count) {
    each_group(batch, first, count, [&](auto&& games) {
      games.read_input();
      games.template play_actions<false>();
      games.settle_events(tally, 0);
      games.finish();
    });
  });
}
