// Many steps of the compiled-in policy in one call, with each tile in the cache throughout.
#include "kernels/cpu/group.h"

EXPORTED void run(const Batch& batch, Threads& threads) {
  with_history<grain>(batch.history, batch.games, batch.steps, threads,
                      [&](Tally& tally, u32 first, u32 count) {
                        each_group(batch, first, count, [&](auto&& games) {
                          for (u32 t = 0; t < batch.steps; ++t) {
                            if constexpr (Sinks::writes_every_step) games.write_before(t);
                            games.choose();
                            games.template play_actions<Policy::always_legal>();
                            games.learn();
                            if constexpr (Sinks::writes_every_step) games.write_after(t);
                            games.settle_events(tally, t);
                            if (may_stop_early && games.all_waited()) break;
                          }
                          games.finish();
                        });
                      });
}
