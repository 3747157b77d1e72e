// Many steps of the compiled-in policy in one call, with each tile in the cache throughout.
#include "kernels/cpu/lanes.h"

EXPORTED void run(const Batch& batch, u32 threads) {
  with_history(batch.history, batch.games, batch.steps, threads, [&](Tally& tally, u32 first, u32 count) {
    Lanes lanes(batch, first, count);
    for (u32 t = 0; t < batch.steps; ++t) {
      lanes.choose();
      lanes.play_actions<Policy::always_legal>();
      lanes.learn();
      lanes.settle_events(tally, t);
      if (may_stop_early && lanes.all_waited()) break;
    }
    lanes.finish();
  });
}
