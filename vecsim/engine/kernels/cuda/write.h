// Writes a warp's boards and masks as consecutive words, whatever the size of a row.
#pragma once
#include "engine/kernels/cuda/reduce.h"
#include "engine/kernels/outputs.h"

// A row that fits one store needs no help: the warp's stores are consecutive as they are.
constexpr bool needs_staging(int size) { return size > 4 && size != 8 && size != 16; }

constexpr int staged_bytes = larger(needs_staging(Game::Board::size) ? Game::Board::size : 1,
                                    needs_staging(Mask::size) ? Mask::size : 1);

// As many threads as leave room for their staged rows in 48 KiB of shared memory, beside the history's.
constexpr int block_threads = staged_bytes <= 136   ? 256
                              : staged_bytes <= 288 ? 128
                              : staged_bytes <= 600 ? 64
                                                    : 32;

// All lanes call it, with `games` of them holding a game. `stage` is the warp's own shared memory.
template <class Packed>
void warp_write(i8* array, u32 game, u32 games, const Packed& cells, uint4* stage) {
  constexpr int size = Packed::size, last = Packed::word_count - 1;
  u32 lane = lane_in_warp();
  if constexpr (!needs_staging(size)) {
    if (lane < games) write_alone(array, game, cells);
  } else {
    // A row may start inside a word. Each lane stages the words that end in its row, so it borrows the
    // last bytes of the lane before it.
    u32 start = lane * size, shift = start % 4 * 8, whole_words = (start % 4 + size) / 4;
    u32 tail = size % 4 ? __funnelshift_r(cells.words[last - 1], cells.words[last], size % 4 * 8) : 0;
    u32 before = size % 4 ? __shfl_up_sync(whole_warp, tail, 1) : 0;
    u32* words = reinterpret_cast<u32*>(stage) + start / 4;
    UNROLL
    for (int w = 0; w <= last; ++w) {
      if (w < last || w < whole_words) words[w] = __funnelshift_l(before, cells.words[w], shift);
      before = cells.words[w];
    }
    __syncwarp();
    i8* rows = array + u64(game - lane) * size;
    if (games == warp_size) {
      UNROLL
      for (u32 i = 0; i < 2 * size; i += warp_size)
        if (i + lane < 2 * size) reinterpret_cast<uint4*>(rows)[i + lane] = stage[i + lane];
    } else {
      for (u32 i = lane; i < games * size; i += warp_size) rows[i] = reinterpret_cast<i8*>(stage)[i];
    }
    __syncwarp();
  }
}

// Writes every output but the final ones. All lanes call it, also those past the last game.
inline void warp_write_games(const Batch& batch, u32 game, const Position& position, Move move) {
  __shared__ uint4 stages[block_threads / warp_size][2 * staged_bytes];
  uint4* stage = stages[threadIdx.x / warp_size];
  u32 games = smaller(warp_size, batch.games - (game - lane_in_warp()));
  warp_write(batch.out.boards, game, games, Game::observe(position.state), stage);
  warp_write(batch.out.legal, game, games, mask_of(position.legal), stage);
  if (game < batch.games) write_scalars(batch.out, game, position, move);
}
