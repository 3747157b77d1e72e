// Each warp's own shared memory, through which its stores become consecutive. It decides a block's size.
#pragma once
#include "kernels/outputs/outputs.h"
// This needs the layout of a row.
#include "kernels/cuda/history/reduce.h"

// Large boards are drawn in the stage, a few at a time. That leaves room for only a few warps, so a kernel
// that seldom writes does without, as does a board too large for it. The kernel defines `writes_every_step`.
constexpr int canvas_bytes = (board_bytes + 15) / 16 * 16;
constexpr bool has_canvas = writes_every_step && !shows_planes && !Boards::is_small && !OwnBoards::is_small &&
                            canvas_bytes <= 36 * 1024;
constexpr int canvases = smaller<int>(warp_size, larger(1, 24 * 1024 / canvas_bytes));

// Large masks pass through as bits, so many words of each lane's at a time. A game's own set is listed anew
// for each chunk, so where that is frequent it passes all at once. An even number spreads the lanes over the
// banks.
constexpr int mask_chunk = (has_own_legal || Legal::size <= 2048) && writes_every_step
                               ? smaller((LegalBits::word_count + 1) / 2 * 2, 256)
                               : 32;

// Planes pass through as bits too, all at once. The spare byte leaves room for a word past the last row.
constexpr int staged_plane_bytes = (views * PlaneBits::size + 7) / 8 + 1;
constexpr bool stages_planes = shows_planes && staged_plane_bytes <= 1024;

constexpr int staged_board_bytes = shows_planes          ? stages_planes * staged_plane_bytes
                                   : Boards::is_small    ? Boards::size
                                   : OwnBoards::is_small ? OwnBoards::size
                                   : has_canvas          ? (canvases * canvas_bytes - 1) / int(warp_size) + 1
                                                         : 0;

// For each lane.
constexpr int written_bytes =
    larger(larger(32, Masks::is_small ? Masks::size : 4 * (mask_chunk + 1)), staged_board_bytes);

// The tallies of `run` borrow the stage between writes. If every step writes, they get room behind it.
constexpr int tally_bytes = 32, tally_start = Sinks::writes_every_step ? written_bytes : 0;
constexpr int staged_bytes = larger(written_bytes, tally_start + tally_bytes);

// The caches cannot hold every thread's own memory. A large mask or a state there would double a step's
// traffic. Over many steps a small state stays in the caches. The kernel defines `plays_many_steps`.
constexpr int shared_bytes = sizeof(Slot) + staged_bytes;
constexpr bool keeps_large_mask = has_large_mask && !has_own_legal && !simultaneous;
constexpr bool shares_state = lives_in_memory && (plays_many_steps ? sizeof(State) > 128 : !has_arena);
constexpr bool shares_slots = (keeps_large_mask || shares_state) &&
                              shared_bytes <= (keeps_large_mask && !plays_many_steps ? 1280 : 560);

// As many threads as leave room for their staged rows in 48 KiB of shared memory, beside the history's.
// Warps whose games have objects differ much in their time, so in one step none waits for another.
constexpr int block_threads = has_arena && !plays_many_steps ? 32
                              : shares_slots        ? (keeps_large_mask && !plays_many_steps ? 32 : 64)
                              : staged_bytes <= 136 ? 256
                              : staged_bytes <= 288 ? 128
                              : staged_bytes <= 600 ? 64
                                                    : 32;

inline uint4* warp_stage() {
  __shared__ uint4 stages[block_threads / warp_size][2 * staged_bytes];
  return stages[threadIdx.x / warp_size];
}

inline uint4* tally_stage() { return warp_stage() + 2 * tally_start; }
