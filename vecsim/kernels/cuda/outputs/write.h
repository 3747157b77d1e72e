// A warp's outputs. All lanes make each call, also those past the last game.
#pragma once
#include "kernels/cuda/outputs/large_rows.h"
#include "kernels/cuda/outputs/small_rows.h"

// Writes the boards or masks of the lanes that have a row.
template <class Kind>
void warp_write(i8* array, u32 game, const GameState& now, bool has_row) {
  if constexpr (Kind::is_small) {
    // Cells come from bit operations, which are safe on a state of zeros, and faster with no branch around
    // them.
    constexpr bool packs_always = is_cells<Board> && !has_members;
    warp_write_packed(array, game, has_row || packs_always ? Kind::packed(now) : typename Kind::Packed{},
                      has_row);
  } else if constexpr (is_same<Kind, PlaneBoards> && stages_planes) {
    warp_write_planes<Kind>(array, game, now, has_row);
  } else if constexpr (is_same<Kind, CastBoards> && OwnBoards::is_small) {
    warp_write_cast(array, game, now, has_row);
  } else if constexpr (is_same<Kind, Boards> && !has_canvas) {
    if (has_row) write_alone<Kind>(array, game, now);
  } else {
    u32 writers = __ballot_sync(whole_warp, has_row);
    i8* rows = array + u64(game - lane_in_warp()) * Kind::size;
    UNROLL_BY(1)
    for (int view = 0; view < views; ++view)
      warp_write_part(Kind{}, rows + view * Kind::part_size, now, has_row ? now.viewer(view) : 0, writers);
  }
}

// Every output but the final ones.
inline void warp_write_games(const Batch& batch, u32 game, const GameState& now, const Move& move,
                             bool has_row) {
  warp_write<Boards>(batch.arrays.boards, game, now, has_row);
  if constexpr (is_discrete) warp_write<Masks>(batch.arrays.legal, game, now, has_row);
  if (has_row) write_scalars(batch, game, now, move);
}

// A terminated game's mask is all true, as `final_legal` is at the start. So until some game is truncated and
// `masks_vary`, that needs no writing, which spares short games a twentieth of their traffic.
inline void warp_write_finals(const Batch& batch, u32 game, const GameState& last, bool has_ended,
                              bool masks_vary) {
  if (!__any_sync(whole_warp, has_ended)) return;
  warp_write<Boards>(batch.arrays.final_boards, game, last, has_ended);
  if (has_ended) write_final_scalars(batch, game, last);
  if constexpr (is_discrete) {
    bool differs =
        has_ended && (stores_legal ? LegalBits::all() != last.legal : has_legal && !last.allows_all);
    if (__any_sync(whole_warp, masks_vary || differs)) {
      if (!masks_vary) *batch.final_masks_vary = true;
      warp_write<Masks>(batch.arrays.final_legal, game, last, has_ended);
    }
  }
}
