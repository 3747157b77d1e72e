// Only a position from the host starts an episode. A game waits for one after a reset, and after each
// episode.
#pragma once

struct GivenStarts : Sink {
  static constexpr bool retires_games = true, awaits_positions = true;

  static bool is_last_episode(const Batch&, u32) { return true; }
  static bool after_episode(const Batch&, u32, const Slot&) { return false; }
};
