// One history row from the scores and flags of someone else's simulator.
#include "kernels/abi/recording.h"
// This needs the layout of a row.
#include "kernels/cuda/history/reduce.h"

constexpr int block_threads = 256;

extern "C" __global__ void __launch_bounds__(block_threads) record(const Recording recording) {
  __builtin_assume(blockDim.x == block_threads);
  // A flag is mostly one byte, so a thread needs many loads in flight to keep the memory busy.
  constexpr u32 flags_per_thread = 16, stretch = flags_per_thread * warp_size;
  with_history<OneRowTally<block_threads>>(recording.history, 1, [&](auto& tally, u32 block, u32 blocks) {
    u32 warp = (block * block_threads + threadIdx.x) / warp_size, warps = blocks * block_threads / warp_size;
    for (u32 start = warp * stretch; start < recording.games; start += warps * stretch) {
      u32 first = start + lane_in_warp(), finished = 0;
      recording.flags.with_width([&](auto zero) {
        UNROLL
        for (u32 k = 0; k < flags_per_thread; ++k) {
          u32 game = first + k * warp_size;
          auto flag = game < recording.games ? recording.flags.at<decltype(zero)>(game) : zero;
          finished |= u32(recording.flags.is_set(flag)) << k;
        }
      });
      for (; __any_sync(whole_warp, finished); finished &= finished - 1)
        tally.add(0, finished ? recording.report(first + lowest_bit(finished) * warp_size) : Report{});
    }
    tally.flush();
  });
}
