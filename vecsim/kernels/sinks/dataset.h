// Keeps every step of `run`, in arrays with a row for each step of this launch and each game.
#pragma once

struct Dataset : Sink {
  static constexpr bool needs_every_step = true, writes_every_step = true;

  template <class Writer>
  static void write_before(const Batch& batch, u32 t, const Writer& writer, const GameState& now) {
    const Arrays& out = batch.arrays;
    u64 first = u64(t) * batch.games;
    writer.template write_view<Boards>(out.dataset_boards + first * Boards::size, now);
    if constexpr (is_discrete)
      writer.template write_view<Masks>(out.dataset_legal + first * Masks::size, now);
    writer.write(out.dataset_players, first, i8(writer.has_row ? now.viewer(0) : 0));
  }

  template <class Writer>
  static void write_after(const Batch& batch, u32 t, const Writer& writer, const GameState& now,
                          const Choices& choices, const Move& move) {
    const Arrays& out = batch.arrays;
    u64 first = u64(t) * batch.games;
    Tensor<float, shown_rewards> rewards;
    each_index<shown_rewards>([&](int i) { rewards.values[i] = shown_reward(now, move.reward, i); });
    writer.write(out.dataset_actions, first, as_shown(choices));
    writer.write(out.dataset_rewards, first, rewards);
    writer.write(out.dataset_terminated, first, bool(move.events & terminated));
    writer.write(out.dataset_truncated, first, bool(move.events & truncated));
  }
};
