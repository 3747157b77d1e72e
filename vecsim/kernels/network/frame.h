// For kernels of a network that are written once for both back ends. Their work falls into parts, each of
// which is a block's on a GPU and one thread's on a CPU.
#pragma once

#ifdef __CUDACC__
#include "kernels/cuda/overlap.h"

inline u32 worker() { return threadIdx.x; }
inline u32 workers() { return blockDim.x; }
inline void barrier() { __syncthreads(); }

// Calls `visit(crew)` for this thread's among the part's crews.
template <class Visit>
void each_crew(u32 count, Visit visit) {
  if (threadIdx.x / 32 < count) visit(threadIdx.x / 32);
}

// Defines a kernel that calls `function(argument, part, seat)` for each of `argument.parts`. No two parts
// that run at once on a CPU have the same seat.
#define PARTS_KERNEL(name, function, Argument, threads)                                    \
  extern "C" __global__ void __launch_bounds__(threads, 1) name(const Argument argument) { \
    wait_for_earlier_kernels();                                                            \
    function(argument, blockIdx.x, 0);                                                     \
  }

#else
#include "kernels/cpu/team.h"

inline u32 worker() { return 0; }
inline u32 workers() { return 1; }
inline void barrier() {}

template <class Visit>
void each_crew(u32 count, Visit visit) {
  for (u32 crew = 0; crew < count; ++crew) visit(crew);
}

#define PARTS_KERNEL(name, function, Argument, _)                                                \
  EXPORTED void name(const Argument& argument, Threads& threads) {                               \
    in_parallel<1>(argument.parts, threads, [&](auto& queue) {                                   \
      queue.each_tile([&](u32 part, u32) { function(argument, part, queue.stretches.seat()); }); \
    });                                                                                          \
  }

#endif
