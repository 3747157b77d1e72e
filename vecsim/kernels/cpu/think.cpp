// One slice of the time that a slow policy takes for the next step's choices.
#include "kernels/turn/think.h"
#include "kernels/cpu/group.h"

EXPORTED void think(const Thinking& job, Threads& threads) {
  in_parallel<1>(job.batch.games, threads,
                 [&](auto& queue) { queue.each_tile([&](u32 game, u32) { think_ahead(job, game); }); });
}
