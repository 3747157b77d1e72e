// Many steps of the compiled-in policy in one launch, with the game in registers throughout.
#include "kernels/cuda/digests.h"
#include "kernels/cuda/share.h"

inline void run_game(const Batch& batch, Place place, ManyRowsTally& tally, const u64& now) {
  Slot slot = place.tile.load(place.lane);
  Agent agent(batch, batch.policy, place.game);
  Move move{};
  GameState last_ended{};  // only the last episode to end shows in the outputs, so it is written once
  for (u32 t = 0; t < batch.steps; ++t) {
    if (place.is_taken) {
      u32 action = agent.choose(slot);
      move = play<Policy::always_legal>(batch, place.game, slot, action);
      agent.learn(slot, move);
      Sinks::after_step(batch, now + t, place.game, action, move);
    }
    if (__any_sync(whole_warp, move.events & eventful)) {
      Sinks::after_events(batch, tally, t, {move.events, place.game, slot.score, slot.turns});
      end_if_over(slot, move.events);
      if (move.events & ended) last_ended = slot;
      restart_if_due(batch, place.game, slot, move.events);
    }
    if (may_stop_early && __all_sync(whole_warp, move.events & waited || !place.is_taken)) break;
  }
  tally.flush();
  place.tile.store(place.lane, slot);
  warp_write_games(batch, place.game, slot, move);
  warp_write_finals(batch, place.game, last_ended, last_ended.turns > 0);
}

extern "C" __global__ void __launch_bounds__(block_threads, 1) run(const Batch batch) {
  auto work = [&](ManyRowsTally& tally, u32 block, u32 blocks) {
    const u64& now = batch.history.ledger->clocks[block];
    each_game(batch, block, blocks, [&](Place place) { run_game(batch, place, tally, now); });
  };
  with_history<ManyRowsTally, Sinks::needs_history>(batch.history, batch.steps, work);
}
