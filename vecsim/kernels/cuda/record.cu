// One history row from the scores and flags of someone else's simulator.
#include "kernels/abi/recording.h"
// This needs the layout of a row.
#include "kernels/cuda/history/reduce.h"

constexpr int block_threads = 256;

extern "C" __global__ void __launch_bounds__(block_threads) record(const Recording recording) {
  __builtin_assume(blockDim.x == block_threads);
  // A flag is one byte, so a thread needs many loads in flight to keep the memory busy.
  constexpr u32 flags_per_thread = 16, stretch = flags_per_thread * warp_size;
  with_history<OneRowTally<block_threads>>(recording.history, 1, [&](auto& tally, u32 block, u32 blocks) {
    u32 warp = (block * block_threads + threadIdx.x) / warp_size, warps = blocks * block_threads / warp_size;
    for (u32 start = warp * stretch; start < recording.games; start += warps * stretch) {
      u32 first = start + lane_in_warp(), finished = 0;
      UNROLL
      for (u32 k = 0; k < flags_per_thread; ++k) {
        u32 game = first + k * warp_size;
        u8 flag = game < recording.games ? recording.flags.at<u8>(game) : 0;
        finished |= u32(flag != 0) << k;
      }
      for (; __any_sync(whole_warp, finished); finished &= finished - 1) {
        Report report{};
        if (finished) {
          u32 game = first + lowest_bit(finished) * warp_size;
          Score& score = recording.scores.at<Score>(game);
          // One exchange: a store behind a load that is still missing the cache made this kernel 6 times
          // slower.
          report = recording.report(game, recording.reset ? atomicExch(&score, Score(0)) : score);
        }
        tally.add(0, report);
      }
    }
  });
}
