// Keeps every player's moves, from a game's first until its row is full, and where each episode ends in that
// row. It must come before `Quota` in the list, which counts the episode.
#pragma once
#include "kernels/sinks/quota.h"

struct MoveLog : Sink {
  // The place follows from the slot, so a move that a CPU takes back and plays again is kept once.
  static void before_move(const Batch& batch, u32 game, const Slot& slot, const Actions& actions) {
    constexpr u64 values = movers * ActionShape::size;
    const Arrays& arrays = batch.arrays;
    const u64 stop = (u64(u32(arrays.log_counts[game])) + slot.moves()) * values;
    if (stop * sizeof(item::action) > 4 * arrays.log_words) return;
    if (arrays.log_only && arrays.log_only != game + 1) return;
    item::count* row = arrays.log_moves + (arrays.log_only ? 0 : game * arrays.log_words);
    item::action* kept = reinterpret_cast<item::action*>(row) + stop - values;
    for (const Action& action : actions.values)
      for (int i = 0; i < ActionShape::size; ++i)
        *kept++ = is_discrete && !is_in_space(action) ? -1 : item::action(value_at(action, i));
  }

  // Against an opponent, an episode that ends before the learner's first move has a turn with no move.
  static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
    const u32 moves = slot.moves() - (OPPONENT && slot.early_end);
    batch.arrays.log_counts[game] = u32(batch.arrays.log_counts[game]) + moves;
    batch.arrays.log_ends[Quota::next_place(batch, game)] = batch.arrays.log_counts[game];
    return true;
  }
};
