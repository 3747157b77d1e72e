// Lets several lanes of a warp work for one game.
#pragma once
#include "games/kit/portable.h"

// Put before a short loop that a CPU should keep, to make it in vectors or from arrays, and a GPU unroll.
#ifdef __CUDACC__
#define VECSIM_ABREAST UNROLL
#else
#define VECSIM_ABREAST UNROLL_BY(1)
#endif

namespace vecsim {

// A policy with this base declares a `team_size`. On a GPU, so many lanes call its `choose` and `learn`
// together, with one game's arguments and a `Team` after them. All must return the same, and leave the same
// in Memory. A CPU plays its games one by one, since each move reads much of what the last one did.
struct Teamwork {};

// Neighbouring lanes of a warp. All members make each call. A CPU has teams of one.
template <int members = 1>
struct Team {
  static constexpr int size = members;
  static_assert(32 % size == 0);

#ifdef __CUDACC__
  static constexpr bool on_gpu = true;
  static int member() { return threadIdx.x % size; }

  // The value that another member holds.
  static float from(int other, float value) {
    if (size == 1) return value;
    return __shfl_sync(lanes(), value, other, size);
  }

  // Until all members have made the reads and writes before it.
  static void wait() {
    if (size > 1) __syncwarp(lanes());
  }

 private:
  static u32 lanes() { return ~0u >> (32 - size) << (threadIdx.x % 32 - member()); }
#else
  static constexpr bool on_gpu = false;
  static int member() { return 0; }
  static float from(int, float value) { return value; }
  static void wait() {}
#endif
};

}  // namespace vecsim
