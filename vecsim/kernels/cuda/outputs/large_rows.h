// Boards and masks that are too large for a thread's registers. The whole warp writes each lane's in turn.
#pragma once
#include "kernels/cuda/outputs/shown_rows.h"

template <int size>
using UnitFor = Either<size % 16 == 0, uint4, Either<size % 8 == 0, uint2, Either<size % 4 == 0, u32, u8>>>;

// Both write one part of the row of each lane in `writers`. `parts` is that of lane 0.
inline void warp_write_part(Boards, i8* parts, const GameState& now, int player, u32 writers) {
  using Unit = UnitFor<board_bytes>;
  constexpr int stride = canvas_bytes / sizeof(uint4), units = board_bytes / sizeof(Unit);
  const u32 lane = lane_in_warp();
  uint4* stage = warp_stage();
  while (writers) {
    u32 canvas = __popc(writers & ((1u << lane) - 1)), count = smaller(canvases, __popc(writers));
    __syncwarp();
    if constexpr (draws) {
      UNROLL_BY(8)
      for (u32 i = lane; i < count * stride; i += warp_size) stage[i] = {};
      __syncwarp();
    }
    if (writers >> lane & 1 && canvas < count)
      OwnBoards::fill(reinterpret_cast<i8*>(stage + canvas * stride), now, player);
    __syncwarp();
    for (u32 drawn = 0; drawn < count; ++drawn, writers &= writers - 1) {
      i8* part = parts + u64(lowest_bit(writers)) * Boards::size;
      if constexpr (needs_cast) {
        StagedValues staged{reinterpret_cast<BoardShape::Value*>(stage + drawn * stride)};
        warp_write_values(part, staged, 0, BoardShape::size);
      } else {
        UNROLL_BY(16)
        for (u32 i = 0; i < units; i += warp_size)
          if (i + lane < units)
            reinterpret_cast<Unit*>(part)[i + lane] =
                reinterpret_cast<Unit*>(stage + drawn * stride)[i + lane];
      }
    }
  }
}

inline void expand(u8& bytes, u32 bits) { bytes = bits & 1; }
inline void expand(u32& bytes, u32 bits) { bytes = as_bytes(bits); }
inline void expand(uint2& bytes, u32 bits) { bytes = {as_bytes(bits), as_bytes(bits >> 4)}; }
inline void expand(uint4& bytes, u32 bits) {
  bytes = {as_bytes(bits), as_bytes(bits >> 4), as_bytes(bits >> 8), as_bytes(bits >> 12)};
}

// Both put a chunk of a lane's mask, from word `first` on, in its place in the stage.
inline void stage_chunk(u32* words, const LegalBits& legal, u32 first, bool) {
  UNROLL_BY(8)
  for (u32 w = 0; w < smaller<u32>(mask_chunk, LegalBits::word_count - first); ++w)
    words[w] = legal.words[first + w];
}

template <class Set, int N>
void stage_chunk(u32* words, const OwnLegal<Set, N>& legal, u32 first, bool has_row) {
  UNROLL_BY(8)
  for (u32 w = 0; w < mask_chunk; ++w) words[w] = -u32(legal.is_all);
  if (!has_row || legal.is_all) return;
  legal.set.each([&](u32 action) {
    if (u32 w = action / 32 - first; w < mask_chunk) words[w] |= 1u << action % 32;
  });
}

inline void warp_write_part(Masks, i8* parts, const GameState& now, int player, u32 writers) {
  using Unit = UnitFor<Legal::size>;
  constexpr u32 stride = mask_chunk + 1;  // odd, so that the lanes use different banks
  const u32 lane = lane_in_warp();
  u32* stage = reinterpret_cast<u32*>(warp_stage());
  Legal own;
  if (simultaneous && writers >> lane & 1) own = now.legal_for(player);
  const Legal& legal = simultaneous ? own : now.legal;
  constexpr bool is_one_chunk = mask_chunk >= LegalBits::word_count;
  const u32 own_start = lane * sizeof(Unit);
  UNROLL_BY(1)
  for (u32 first = 0; first < (is_one_chunk ? 1 : LegalBits::word_count); first += mask_chunk) {
    __syncwarp();
    stage_chunk(stage + lane * stride, legal, first, writers >> lane & 1);
    __syncwarp();
    for (u32 left = writers; left; left &= left - 1) {
      u32 writer = lowest_bit(left);
      i8* chunk = parts + u64(writer) * Masks::size + 32 * first + own_start;
      const u32* words = stage + writer * stride + own_start / 32;
      UNROLL_BY(is_one_chunk || has_own_legal ? 10 : 2)
      for (u32 start = 0; start < 32 * mask_chunk; start += warp_size * sizeof(Unit)) {
        u32 action = start + own_start;
        if ((mask_chunk % 16 == 0 || action < 32 * mask_chunk) && 32 * first + action < Legal::size)
          expand(*reinterpret_cast<Unit*>(chunk + start), words[start / 32] >> own_start % 32);
      }
    }
  }
}
