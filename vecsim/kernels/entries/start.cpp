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
    copy_bytes(&slot.state, visit.words + i * Striped<State>::word_count, sizeof(State));
    slot.rules = rules_of(batch, game);
    if (!slot.rules.is_sound(slot.state, false)) return;
    slot.update_legal();
    if (!slot.can_move() || fault_of(slot.rules)) return;
    visit.is_sound[i] = true;
    const State given = slot.state;
    start_episode(batch, game, slot, slot.key.of_next_episode(), slot.seat, &given);
    tile.store(lane, slot);
    write_game_alone(batch, game, slot, {});
  });
}

KERNEL(start_part, Visit)
