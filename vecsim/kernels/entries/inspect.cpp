// Tells whether games that came from a file are fit to play on. Any bytes are safe to look at.
#include "kernels/entries/parts.h"
#include "kernels/turn/turn.h"

inline bool is_sound(Slot& slot) {
  if (slot.is_stopped()) return slot.waiting && slot.rules.is_sound(slot.state, true) && slot.seat < players;
  bool is_over = slot.waiting || slot.early_end;
  if (!slot.rules.is_sound(slot.state, is_over)) return false;
  bool is_in_order = slot.mover() < players && slot.seat < players && slot.turns >= 0 && slot.replies >= 0 &&
                     (slot.early_end & ~(ended | forfeit)) == 0 && bool(slot.waiting) == is_waiting(slot);
  if constexpr (!stores_legal) return is_in_order && (is_over || !slot.allows_all);
  if (!is_in_order || !slot.legal.any()) return false;
  LegalBits stored = slot.legal;
  if (!is_over) slot.update_legal();
  return stored == (LegalBits::all() & slot.legal);
}

inline void inspect_part(const Visit& visit, u32 part) {
  each_item(visit.count, visit.parts, part, [&](u64 game) {
    Slot slot;
    visit.batch.tiles[game / TILE_GAMES].load(game % TILE_GAMES, slot);
    if constexpr (has_members) slot.rules = rules_of(visit.batch, game);
    set_reporter(slot.rules, {});  // a fault here only makes the state unsound
    visit.is_sound[game] = is_sound(slot) && !fault_of(slot.rules);
  });
}

KERNEL(inspect_part, Visit)
