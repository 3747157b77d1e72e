// Tells whether games that came from a file are fit to play on. Any bytes are safe to look at.
#include "kernels/parts.h"
#include "kernels/turn.h"

inline bool is_sound(const Slot& slot) {
  bool is_over = slot.waiting || slot.early_end;
  if (!Game::is_sound(slot.state, is_over)) return false;
  return u32(Game::mover(slot.state)) < Game::players && slot.turns >= 0 && slot.replies >= 0 &&
         (slot.early_end & ~ended) == 0 && bool(slot.waiting) == is_waiting(slot) && slot.legal.any() &&
         slot.legal == (is_over ? slot.legal & Legal::all() : legal_in(slot.state));
}

inline void inspect_part(const Visit& visit, u32 part) {
  each_item(visit.count, visit.parts, part, [&](u64 game) {
    visit.is_sound[game] = is_sound(visit.batch.tiles[game / TILE_GAMES].load(game % TILE_GAMES));
  });
}

KERNEL(inspect_part, Visit)
