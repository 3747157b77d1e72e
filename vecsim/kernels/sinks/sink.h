// A sink is one kind of report that a launch makes. It extends `Sink`, and hides the hooks that it needs.
// Its class in engine/sinks.py declares its arrays and numbers, which it then finds in `batch.arrays`.
#pragma once
#include "kernels/outputs/rows.h"
#include "kernels/turn/tile.h"

// In a CPU's loop over games, an index that might wrap would keep the stores from being vectorised.
#ifdef __CUDACC__
using GameIndex = u32;
#else
using GameIndex = u64;
#endif

struct Sink {
  static constexpr bool needs_history = false;      // the launch keeps the ring of rows, and its clock
  static constexpr bool needs_every_step = false;   // even once all games have stopped
  static constexpr bool retires_games = false;      // `after_episode` may say no
  static constexpr bool writes_every_step = false;  // it has `write_before` and `write_after`
  static constexpr bool awaits_positions = false;   // a reset starts no episode

  // This precedes each move of any player, legal or not. The slot has counted it already.
  static void before_move(const Batch&, u32 /* game */, const Slot&, const Actions&) {}

  // This follows each step of each game, also one that waits. `step` counts those since the seeded reset.
  static void after_step(const Batch&, u64 /* step */, u32 /* game */, const Choices&, const Move&) {}

  // In `run`, before each step of each game, and after it but before any restart. The writer is the back
  // end's, as in cpu/writer.h. On a GPU the whole warp calls them, also the lanes that have no game.
  template <class Writer>
  static void write_before(const Batch&, u32 /* t */, const Writer&, const GameState&) {}
  template <class Writer>
  static void write_after(const Batch&, u32 /* t */, const Writer&, const GameState&, const Choices&,
                          const Move&) {}

  // This follows a step with events, before any restart. `t` counts the steps of this launch. On a GPU the
  // whole warp calls it if one lane has events.
  template <class Tally>
  static void after_events(const Batch&, Tally&, u32 /* t */, const Report&) {}

  // Gets an episode's last position, and says whether the game may restart.
  static bool after_episode(const Batch&, u32 /* game */, const Slot&) { return true; }

  // Foretells that `after_episode` will say no, and changes nothing.
  static bool is_last_episode(const Batch&, u32 /* game */) { return false; }

  // These follow the writing of the game's outputs, and of its final ones.
  static void write(const Batch&, GameIndex /* game */, const GameState&, const Move&) {}
  static void write_final(const Batch&, u32 /* game */, const GameState&) {}
};

template <class... Each>
struct SinkList {
  static constexpr bool needs_history = (Each::needs_history || ...);
  static constexpr bool needs_every_step = (Each::needs_every_step || ...);
  static constexpr bool retires_games = (Each::retires_games || ...);
  static constexpr bool writes_every_step = (Each::writes_every_step || ...);
  static constexpr bool awaits_positions = (Each::awaits_positions || ...);

  static void before_move(const Batch& batch, u32 game, const Slot& slot, const Actions& actions) {
    (Each::before_move(batch, game, slot, actions), ...);
  }
  static void after_step(const Batch& batch, u64 step, u32 game, const Choices& choices, const Move& move) {
    (Each::after_step(batch, step, game, choices, move), ...);
  }
  template <class Writer>
  static void write_before(const Batch& batch, u32 t, const Writer& writer, const GameState& now) {
    (Each::write_before(batch, t, writer, now), ...);
  }
  template <class Writer>
  static void write_after(const Batch& batch, u32 t, const Writer& writer, const GameState& now,
                          const Choices& choices, const Move& move) {
    (Each::write_after(batch, t, writer, now, choices, move), ...);
  }
  template <class Tally>
  static void after_events(const Batch& batch, Tally& tally, u32 t, const Report& report) {
    (Each::after_events(batch, tally, t, report), ...);
  }
  static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
    return (true & ... & Each::after_episode(batch, game, slot));
  }
  static bool is_last_episode(const Batch& batch, u32 game) {
    return (Each::is_last_episode(batch, game) || ...);
  }
  static void write(const Batch& batch, GameIndex game, const GameState& state, const Move& move) {
    (Each::write(batch, game, state, move), ...);
  }
  static void write_final(const Batch& batch, u32 game, const GameState& state) {
    (Each::write_final(batch, game, state), ...);
  }
};

// Includes this simulator's sinks, and defines `Sinks` as their list.
#include "generated/sinks.h"

// Whether the game's episode is over, and no other has begun.
inline bool is_waiting(const Slot& slot) {
  return ((autoreset != Autoreset::same_step || Sinks::retires_games) && slot.waiting) || slot.is_stopped();
}
