// Writes what one player sees of each game.
#include "kernels/outputs.h"
#include "kernels/parts.h"
#include "kernels/views.h"

inline void observe_part(const Visit& visit, u32 part) {
  each_item(visit.count, visit.parts, part, [&](u64 game) {
    Slot slot = visit.batch.tiles[game / TILE_GAMES].load(game % TILE_GAMES);
    write_alone(visit.views, game, view_of(slot.state, visit.player));
  });
}

KERNEL(observe_part, Visit)
