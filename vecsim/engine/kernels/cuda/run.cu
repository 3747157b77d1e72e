// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "engine/kernels/cuda/write.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) run(const Batch batch) {
  with_history<MAX_LAUNCH_STEPS, block_threads>(
      batch.history, batch.steps, [&](WarpTally& tally, u32 warp, u32 warps) {
        each_game(batch, warp, warps, [&](u32 game, Tile& tile, u32 lane) {
          Slot slot = tile.load(lane);
          Agent agent(batch, game);
          Move move{};
          Position last_ended{};  // only the last episode to end shows in the outputs, so it is written once
          for (u32 t = 0; t < batch.steps; ++t) {
            if (game < batch.games) {
              move = play<Policy::always_legal>(slot, agent.choose(slot), batch.max_turns);
              agent.learn(slot, move);
            }
            if (__any_sync(whole_warp, move.events)) {
              tally.add(t, {move.events, game, slot.score, slot.turns});
              settle(slot, move.events, [&](const Position& last) { last_ended = last; });
            }
          }
          tile.store(lane, slot);
          warp_write_games(batch, game, slot, move);
          if (last_ended.turns > 0) write_final(batch.out, game, last_ended);
        });
      });
}
