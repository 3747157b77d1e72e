// Puts copies of games into rows of a batch.
#include "kernels/outputs.h"
#include "kernels/parts.h"

inline void place_part(const Visit& visit, u32 part) {
  const Batch& batch = visit.batch;
  each_item(visit.count, visit.parts, part, [&](u64 i) {
    u32 game = visit.rows[i], lane = game % TILE_GAMES;
    Tile& tile = batch.tiles[game / TILE_GAMES];
    Key own = tile.load(lane).key;
    tile.store_words(lane, visit.words + i * Tile::words());
    Slot slot = tile.load(lane);
    slot.key = own.for_copy_of(slot.key);
    if (autoreset == Autoreset::same_step && slot.waiting) restart_if_due(batch, game, slot, ended);
    tile.store(lane, slot);
    write_game_alone(batch.out, game, slot, {});
  });
}

KERNEL(place_part, Visit)
