// Tells a function that plays the learner's moves which games have just begun, and which will take its
// action.
#include "kernels/entries/parts.h"
#include "kernels/turn/opening.h"

struct Cues {
  u64 parts, count;
  bool *begun, *active;
  Batch batch;
};

inline void cue_part(const Cues& cues, u32 part) {
  const Batch& batch = cues.batch;
  each_item(cues.count, cues.parts, part, [&](u64 game) {
    Slot slot;
    batch.tiles[game / TILE_GAMES].load(game % TILE_GAMES, slot);
    bool is_active = !slot.waiting && !slot.early_end;
    cues.active[game] = is_active;
    cues.begun[game] = is_active && slot.turns == (OPPONENT ? 0 : opening_moves(batch));
  });
}

KERNEL(cue_part, Cues)
