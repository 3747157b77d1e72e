// Starts an episode from a given state in some rows of a batch.
#include "kernels/entries/parts.h"
#include "kernels/outputs/outputs.h"

inline void start_part(const Visit& visit, u32 part) {
  const Batch& batch = visit.batch;
  each_item(visit.count, visit.parts, part, [&](u64 i) {
    u32 game = visit.rows[i], lane = game % TILE_GAMES;
    Tile& tile = batch.tiles[game / TILE_GAMES];
    Slot slot;
    tile.load(lane, slot);
    if (!start_from(batch, game, slot, visit.words + i * Striped<State>::word_count)) return;
    visit.is_sound[i] = true;
    tile.store(lane, slot);
    write_game_alone(batch, game, slot, {});
  });
}

KERNEL(start_part, Visit)
