// What the compiled-in policy would play. No game moves.
#include "kernels/cpu/group.h"

EXPORTED void choose(const Batch& batch, Threads& threads) {
  in_parallel(batch.games, threads, [&](auto& queue) {
    queue.each_tile([&](u32 first, u32 count) {
      each_group(batch, first, count, [](auto&& games) { games.choose(), games.write_choices(); });
    });
  });
}
