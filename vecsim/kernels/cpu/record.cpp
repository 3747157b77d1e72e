// One history row from the scores and flags of someone else's simulator.
#include "kernels/abi/recording.h"
// This needs the layout of a row.
#include "kernels/cpu/reduce.h"

EXPORTED void record(const Recording& recording, Threads& threads) {
  with_history(recording.history, recording.games, 1, threads, [&](Tally& tally, u32 first, u32 count) {
    const Numbers flags = recording.flags;
    flags.with_width([&](auto zero) {
      for (u32 game = first; game < first + count; ++game)
        if (flags.is_set(flags.at<decltype(zero)>(game))) tally.add(0, recording.report(game));
    });
  });
}
