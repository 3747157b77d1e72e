// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "engine/kernels/cuda/share.h"

extern "C" __global__ void __launch_bounds__(block_threads, 1) run(const Batch batch) {
  with_history<GPU_LAUNCH_STEPS, block_threads>(
      batch.history, batch.steps, [&](WarpTally& tally, u32 block, u32 blocks) {
        each_game(batch, block, blocks, [&](Seat seat) {
          Slot slot = seat.tile.load(seat.lane);
          Agent agent(batch, seat.game);
          Move move{};
          Position last_ended{};  // only the last episode to end shows in the outputs, so it is written once
          for (u32 t = 0; t < batch.steps; ++t) {
            if (seat.is_taken) {
              move = play<Policy::always_legal>(slot, agent.choose(slot), batch.max_turns);
              agent.learn(slot, move);
            }
            if (__any_sync(whole_warp, move.events)) {
              tally.add(t, {move.events, seat.game, slot.score, slot.turns});
              settle(slot, move.events, [&](const Position& last) { last_ended = last; });
            }
          }
          seat.tile.store(seat.lane, slot);
          warp_write_games(batch, seat.game, slot, move);
          if (last_ended.turns > 0) write_final(batch.out, seat.game, last_ended);
        });
      });
}
