// Puts copies of games into rows of a batch.
#include "kernels/outputs.h"
#include "kernels/parts.h"

inline void place_part(const Visit& visit, u32 part) {
  const Batch& batch = visit.batch;
  each_item(visit.count, visit.parts, part, [&](u64 i) {
    u32 game = visit.rows[i], lane = game % TILE_GAMES;
    Tile& tile = batch.tiles[game / TILE_GAMES];
    Key own = {tile.key_low[lane], tile.key_high[lane]};
    tile.store_words(lane, visit.words + i * Tile::words());
    OpenSlot slot(batch, game);
    slot.key = own.for_copy_of(slot.key);
    bool has_ended = slot.waiting && !slot.is_stopped();
    u32 ending = has_ended ? slot.stalls : 0;  // a finished game shows as on the step that ended it
    if (has_ended) {
      *batch.final_masks_vary = true;
      write_finals_alone(batch, game, slot);
      if (autoreset == Autoreset::same_step) restart(batch, game, slot);
    }
    tile.store(lane, slot);
    write_game_alone(batch, game, slot, {{}, ending});
  });
}

KERNEL(place_part, Visit)
