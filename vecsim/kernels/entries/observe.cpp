// Writes what one player sees of each game.
#include "kernels/entries/parts.h"
#include "kernels/outputs/views.h"
#include "kernels/turn/tile.h"

inline void observe_part(const Visit& visit, u32 part) {
  each_item(visit.count, visit.parts, part, [&](u64 game) {
    OpenSlot slot(visit.batch, game);
    write_view(visit.views + game * Boards::part_size, slot, visit.player);
  });
}

KERNEL(observe_part, Visit)
