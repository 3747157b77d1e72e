// Writes each game's own board, for those who draw a simulator whose arrays show another form.
#include "kernels/entries/parts.h"
#include "kernels/outputs/rows.h"
#include "kernels/turn/tile.h"

inline void own_boards_part(const Visit& visit, u32 part) {
  each_item(visit.count, visit.parts, part,
            [&](u64 game) { write_alone<OwnBoards>(visit.views, game, OpenSlot(visit.batch, game)); });
}

KERNEL(own_boards_part, Visit)
