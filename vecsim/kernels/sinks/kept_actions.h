// A ring of the latest steps' actions. A game that did not move, or chose no real action, gets -1.
#pragma once

struct KeptActions : Sink {
  static constexpr bool needs_history = true, needs_every_step = true;

  static void after_step(const Batch& batch, u64 step, u32 game, u32 action, Move move) {
    bool is_real = action < Game::actions && !(move.events & waited);
    batch.arrays.kept_actions[step % batch.arrays.kept_steps * batch.games + game] = is_real ? action : -1;
  }
};
