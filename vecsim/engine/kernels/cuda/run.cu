// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "engine/kernels/cuda/share.h"

inline void run_game(const Batch& batch, Seat seat, WarpTally& tally, const u64& now) {
  Slot slot = seat.tile.load(seat.lane);
  Agent agent(batch, seat.game);
  Move move{};
  Position last_ended{};  // only the last episode to end shows in the outputs, so it is written once
  for (u32 t = 0; t < batch.steps; ++t) {
    if (seat.is_taken) {
      u32 action = agent.choose(slot);
      move = play<Policy::always_legal>(slot, action, batch.max_turns);
      agent.learn(slot, move);
      if (KEEPS_ACTIONS) keep_action(batch, now + t, seat.game, action, move.events);
    }
    if (__any_sync(whole_warp, move.events & eventful)) {
      tally.add(t, {move.events, seat.game, slot.score, slot.turns});
      settle(batch, seat.game, slot, move.events, [&](const Position& last) { last_ended = last; });
    }
    if (may_stop_early && __all_sync(whole_warp, move.events & waited || !seat.is_taken)) break;
  }
  seat.tile.store(seat.lane, slot);
  warp_write_games(batch, seat.game, slot, move);
  if (last_ended.turns > 0) write_final(batch.out, seat.game, last_ended);
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) run(const Batch batch) {
  auto work = [&](WarpTally& tally, u32 block, u32 blocks) {
    const u64& now = batch.history.ledger->clocks[block];
    each_game(batch, block, blocks, [&](Seat seat) { run_game(batch, seat, tally, now); });
  };
  with_history<GPU_LAUNCH_STEPS, block_threads>(batch.history, batch.steps, work);
}
