// The kernels that every simulator has. The policy compiled in here is random play.
#include "engine/kernels/cuda/write.h"

// For the kernels that record nothing, and so have no block for the books.
template <class Visit>
void each_game(const Batch& batch, Visit visit) {
  each_game(batch, (blockIdx.x * blockDim.x + threadIdx.x) / warp_size, gridDim.x * blockDim.x / warp_size,
            visit);
}

extern "C" __global__ void __launch_bounds__(block_threads) reset(const Batch batch) {
  each_game(batch, [&](u32 game, Tile& tile, u32 lane) {
    if (game >= batch.games || (batch.input.data && !batch.input.at<u8>(game))) return;
    Slot slot = reset_game(batch, game, tile.load(lane).key);
    tile.store(lane, slot);
    write_game_alone(batch.out, game, slot, {});
  });
}

extern "C" __global__ void __launch_bounds__(block_threads) random_actions(const Batch batch) {
  each_game(batch, [&](u32 game, Tile& tile, u32 lane) {
    if (game < batch.games) batch.random_actions[game] = Agent(batch, game).choose(tile.load(lane));
  });
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) step(const Batch batch) {
  with_history<1, block_threads>(batch.history, 1, [&](WarpTally& tally, u32 warp, u32 warps) {
    each_game(batch, warp, warps, [&](u32 game, Tile& tile, u32 lane) {
      Slot slot = tile.load(lane);
      Move move{};
      if (game < batch.games) move = play<false>(slot, batch.input[game], batch.max_turns);
      if (__any_sync(whole_warp, move.events)) {
        tally.add(0, {move.events, game, slot.score, slot.turns});
        if (move.events & (ended | waited)) {
          settle(slot, move.events, [&](const Position& last) { write_final(batch.out, game, last); });
          tile.store_key(lane, slot);
        }
      }
      tile.store_move(lane, slot);
      warp_write_games(batch, game, slot, move);
    });
  });
}
