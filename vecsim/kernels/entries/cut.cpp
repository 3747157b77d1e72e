// Ends the episodes that a trainer has flagged as done, as if on the latest step. envs/cuts.py is its peer.
#include "kernels/entries/parts.h"
#include "kernels/outputs/outputs.h"

struct Cuts {
  u64 parts, count;
  Integers done, terminated;
  Batch batch;
};

// Between launches, the totals do not yet cover the latest row, so it can take more reports.
struct LatestRow {
  Row& row;

  void add(u32, const Report& report) { merge_atomically(row, Row::of(report)); }
};

inline void cut_part(const Cuts& cuts, u32 part) {
  const Batch& batch = cuts.batch;
  u64 steps = batch.history.head->steps;
  if (steps == 0) return;
  LatestRow tally{batch.history.row(steps - 1)};
  each_item(cuts.count, cuts.parts, part, [&](u32 game) {
    if (!cuts.done.at<u8>(game)) return;
    Tile& tile = batch.tiles[game / TILE_GAMES];
    Slot slot;
    tile.load(game % TILE_GAMES, slot);
    if (slot.waiting || slot.turns == 0) return;
    open(slot, rules_of(batch, game));
    u32 ending = cuts.terminated.at<u8>(game) ? terminated : truncated;
    Sinks::after_events(batch, tally, 0, report_of(slot, game, ending));
    end_if_over(slot, ending);
    tile.store_move(game % TILE_GAMES, slot);
    *batch.final_masks_vary = true;
    write_finals_alone(batch, game, slot);
    batch.arrays.terminated[game] = ending & terminated, batch.arrays.truncated[game] = ending & truncated;
    Sinks::write(batch, game, slot, {{}, ending});
  });
}

KERNEL(cut_part, Cuts)
