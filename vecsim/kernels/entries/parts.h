// For kernels whose work falls into independent parts, written once for both back ends.
// A part belongs to one GPU block of `workers` threads, or to one CPU thread as its only worker.
#pragma once
#include "games/kit/portable.h"

#ifdef __CUDACC__

constexpr u32 workers = 256;

inline u32 worker() { return threadIdx.x; }
inline void barrier() { __syncthreads(); }

// Among the workers of one part. Both return the value that was there.
inline u32 shared_add(u32* target, u32 value) { return atomicAdd(target, value); }
inline u32 shared_claim(u32* target, u32 value) { return atomicCAS(target, 0, value); }

// All workers call it, and all get `join` of all their values.
template <class T, class Join>
T joined(T value, Join join) {
  __shared__ T values[workers];
  for (u32 half = workers / 2; half > 0; half /= 2) {
    if (worker() >= half && worker() < 2 * half) values[worker()] = value;
    barrier();
    if (worker() < half) value = join(value, values[worker() + half]);
  }
  if (worker() == 0) values[0] = value;
  barrier();
  value = values[0];
  barrier();
  return value;
}

#define PART_MEMORY __shared__

// Defines the kernel, which calls `function(argument, part)` for each of `argument.parts`.
// Asking for one block per processor frees the registers that keep many loads in flight.
#define KERNEL(function, Argument)                                                           \
  extern "C" __global__ void __launch_bounds__(workers, 1) kernel(const Argument argument) { \
    function(argument, blockIdx.x);                                                          \
  }

#else
#include "kernels/cpu/team.h"

constexpr u32 workers = 1;

inline u32 worker() { return 0; }
inline void barrier() {}

inline u32 shared_add(u32* target, u32 value) { return (*target += value) - value; }
inline u32 shared_claim(u32* target, u32 value) { return *target ? *target : (*target = value, 0); }

template <class T, class Join>
T joined(T value, Join) {
  return value;
}

#define PART_MEMORY

#define KERNEL(function, Argument)                                                                           \
  EXPORTED void kernel(const Argument& argument, Threads& threads) {                                         \
    in_parallel<1>(argument.parts, threads,                                                                  \
                   [&](auto& queue) { queue.each_tile([&](u32 part, u32) { function(argument, part); }); }); \
  }

#endif

// Calls `visit(i)` for this worker's share of this part's stretch of the items.
template <class Visitor>
void each_item(u64 count, u64 parts, u64 part, Visitor visit) {
  for (u64 i = count * part / parts + worker(); i < count * (part + 1) / parts; i += workers) visit(i);
}
