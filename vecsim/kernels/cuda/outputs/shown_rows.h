// Planes and cast boards pass through the stage as they are, and take their type on the way out.
#pragma once
#include "kernels/cuda/outputs/small_rows.h"

// Both give the staged values from number i on: one, or a unit of them.
struct StagedBits {
  const u32* words;

  Shown value(u32 i) const { return words[i / 32] >> i % 32 & 1 ? cast(true) : Shown{}; }
  ShownUnit unit(u32 i) const { return as_values(__funnelshift_r(words[i / 32], words[i / 32 + 1], i)); }
};

struct StagedValues {
  const BoardShape::Value* values;

  Shown value(u32 i) const { return cast(values[i]); }
  ShownUnit unit(u32 i) const {
    ShownUnit unit{};
    each_index<unit_values>([&](int k) {
      Shown shown = value(i + k);
      Either<sizeof(Shown) == 4, u32, Either<sizeof(Shown) == 2, u16, u8>> bits;
      copy_bytes(&bits, &shown, sizeof shown);
      unit.values[k * sizeof shown / 4] |= u32(bits) << k * sizeof shown % 4 * 8;
    });
    return unit;
  }
};

// Writes `count` staged values from `first` on. Only those beside the 16-byte boundaries go one by one.
template <class Staged>
void warp_write_values(i8* place, Staged staged, u32 first, u32 count) {
  const u32 lane = lane_in_warp();
  u32 head = smaller<u32>(count, -reinterpret_cast<u64>(place) % 16 / sizeof(Shown));
  u32 units = (count - head) / unit_values;
  uint4* body = reinterpret_cast<uint4*>(place + head * sizeof(Shown));
  UNROLL_BY(4)
  for (u32 i = lane; i < units; i += warp_size) {
    ShownUnit unit = staged.unit(first + head + i * unit_values);
    body[i] = {unit.values[0], unit.values[1], unit.values[2], unit.values[3]};
  }
  u32 edge = lane < head ? lane : lane + units * unit_values;
  if (edge < count) reinterpret_cast<Shown*>(place)[edge] = staged.value(first + edge);
}

// The warp's rows lie end to end in the stage, so neighbours among the writers are written as one.
template <class Staged>
void warp_write_staged(i8* array, u32 game, Staged staged, bool has_row) {
  constexpr u32 values = Boards::size / sizeof(Shown);
  i8* rows = array + u64(game - lane_in_warp()) * Boards::size;
  for (u32 writers = __ballot_sync(whole_warp, has_row); writers;) {
    u32 first = lowest_bit(writers), later = writers & (writers + (1u << first));
    warp_write_values(rows + first * Boards::size, staged, first * values, __popc(writers ^ later) * values);
    writers = later;
  }
}

// A row may start at any bit, and share a word with any number of others.
template <class Kind>
void warp_write_planes(i8* array, u32 game, const GameState& now, bool has_row) {
  const u32 lane = lane_in_warp();
  u32* words = reinterpret_cast<u32*>(warp_stage());
  __syncwarp();
  UNROLL_BY(4)
  for (u32 i = lane; i < 2 * staged_plane_bytes; i += warp_size) warp_stage()[i] = {};
  __syncwarp();
  UNROLL_BY(1)
  for (int view = 0; has_row && view < views; ++view) {
    PlaneBits bits = Kind::bits(now, now.viewer(view));
    u32 start = (lane * views + view) * PlaneBits::size;
    each_index<PlaneBits::word_count + 1, 257>([&](int w) {
      atomicOr(words + start / 32 + w, __funnelshift_l(bits.word(w - 1), bits.word(w), start));
    });
  }
  __syncwarp();
  warp_write_staged(array, game, StagedBits{words}, has_row);
}

template <class Own = OwnBoards>
void warp_write_cast(i8* array, u32 game, const GameState& now, bool has_row) {
  stage_rows(has_row ? Own::packed(now) : typename Own::Packed{});
  warp_write_staged(array, game, StagedValues{reinterpret_cast<BoardShape::Value*>(warp_stage())}, has_row);
}
