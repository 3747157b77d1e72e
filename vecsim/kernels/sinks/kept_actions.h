// A ring of the latest steps' actions. A game that did not move, or chose no real action, gets -1 for
// every value, or NaN for floats.
#pragma once

struct KeptActions : Sink {
  static constexpr bool needs_history = true, needs_every_step = true;

  static void after_step(const Batch& batch, u64 step, u32 game, const Choices& choices, const Move& move) {
    constexpr int values = ActionShape::size;
    item::action none = is_one_of<item::action, float, double> ? bits_as<float>(0x7fc00000) : -1;
    item::action* kept =
        batch.arrays.kept_actions + (step % batch.arrays.kept_steps * batch.games + game) * views * values;
    for (const Action& action : choices.values) {
      bool is_real = is_in_space(action) && !(move.events & waited);
      for (int i = 0; i < values; ++i) *kept++ = is_real ? item::action(value_at(action, i)) : none;
    }
  }
};
