// Adds finished episodes and illegal actions to the history.
#pragma once

struct Statistics : Sink {
  static constexpr bool needs_history = true;

  template <class Tally>
  static void after_events(const Batch& batch, Tally& tally, u32 t, const Report& report) {
    tally.add(t, report);
    if (may_wrap && report.events & wrapped) count_atomically(batch.history.ledger->wraps);
  }
};
