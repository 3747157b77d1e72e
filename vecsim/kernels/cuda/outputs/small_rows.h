// Writes a warp's packed boards or masks as consecutive words, whatever the size of a row.
#pragma once
#include "kernels/cuda/outputs/stage.h"

// A row that fits one store needs no help: the warp's stores are consecutive as they are.
constexpr bool needs_staging(int size) { return size > 4 && size != 8 && size != 16; }

// Lays the warp's rows end to end in its stage. A row may start inside a word: each lane stages the words
// that end in its row, so it borrows the last bytes of the lane before it.
template <class Packed>
void stage_rows(const Packed& cells) {
  constexpr int size = Packed::size, last = Packed::word_count - 1;
  u32 start = lane_in_warp() * size, shift = start % 4 * 8, whole_words = (start % 4 + size) / 4;
  u32 tail = size % 4 ? __funnelshift_r(cells.words[last - 1], cells.words[last], size % 4 * 8) : 0;
  u32 before = size % 4 ? __shfl_up_sync(whole_warp, tail, 1) : 0;
  u32* words = reinterpret_cast<u32*>(warp_stage()) + start / 4;
  __syncwarp();
  UNROLL
  for (int w = 0; w <= last; ++w) {
    if (w < last || w < whole_words) words[w] = __funnelshift_l(before, cells.words[w], shift);
    before = cells.words[w];
  }
  __syncwarp();
}

// Copies one staged row, a `Unit` per lane at a time.
template <class Unit, u32 size>
void copy_staged_row(i8* rows, u32 row) {
  constexpr u32 units = size / sizeof(Unit);
  u32 place = row * units + lane_in_warp();
  UNROLL
  for (u32 i = 0; i < units; i += warp_size)
    if (i + lane_in_warp() < units)
      (reinterpret_cast<Unit*>(rows) + place)[i] = (reinterpret_cast<Unit*>(warp_stage()) + place)[i];
}

// Copies all the staged rows to a place that is off a 16-byte boundary. Only the two ends go byte by byte.
template <u32 size>
void copy_stage_shifted(i8* rows) {
  constexpr u32 units = 2 * size - 1;
  const u32 lane = lane_in_warp(), head = -reinterpret_cast<u64>(rows) % 16;
  const u32* words = reinterpret_cast<u32*>(warp_stage()) + head / 4;
  UNROLL_BY(1)
  for (u32 i = lane; i < units; i += warp_size) {
    auto word = [&](u32 w) { return __funnelshift_r(words[4 * i + w], words[4 * i + w + 1], head % 4 * 8); };
    reinterpret_cast<uint4*>(rows + head)[i] = {word(0), word(1), word(2), word(3)};
  }
  u32 end = lane < head ? lane : lane + 16 * units;
  if (lane < 16) rows[end] = reinterpret_cast<i8*>(warp_stage())[end];
}

// Writes the rows of the lanes that have one. All lanes call it.
template <class Packed>
void warp_write_packed(i8* array, u32 game, const Packed& cells, bool has_row) {
  constexpr int size = Packed::size;
  if constexpr (size == 4 || size == 16) {
    using Unit = Either<size == 4, u32, uint4>;
    if (has_row) write_out(reinterpret_cast<Unit*>(array) + game, bits_as<Unit>(cells));
  } else if constexpr (!needs_staging(size)) {
    if (has_row) write_packed(array, game, cells);
  } else {
    u32 lane = lane_in_warp(), writers = __ballot_sync(whole_warp, has_row);
    // A row of a caller's buffer may start off a 16-byte boundary.
    bool in_one_piece = writers == whole_warp && (size % 16 == 0 || reinterpret_cast<u64>(array) % 16 == 0);
    // In a dataset of an odd number of games, most do.
    bool is_shifted = Sinks::writes_every_step && writers == whole_warp && !in_one_piece;
    if (size < 16 && !in_one_piece && !is_shifted) {
      if (has_row) write_packed(array, game, cells);
      return;
    }
    stage_rows(cells);
    i8* rows = array + u64(game - lane) * size;
    if (in_one_piece) {
      UNROLL
      for (u32 i = 0; i < 2 * size; i += warp_size)
        if (i + lane < 2 * size) write_out(reinterpret_cast<uint4*>(rows) + i + lane, warp_stage()[i + lane]);
    } else if (is_shifted || (Sinks::writes_every_step && size < 16)) {
      // Short rows never reach the loop below. Unless told so, the compiler spends 100 registers on it.
      copy_stage_shifted<size>(rows);
    } else {
      for (; writers; writers &= writers - 1)
        size % 4 ? copy_staged_row<u8, size>(rows, lowest_bit(writers))
                 : copy_staged_row<u32, size>(rows, lowest_bit(writers));
    }
  }
}
