// Adds finished episodes and illegal actions to the history.
#pragma once

struct Statistics : Sink {
  static constexpr bool needs_history = true;

  template <class Tally>
  static void after_events(const Batch& batch, Tally& tally, u32 t, Report report) {
    Ledger& ledger = *batch.history.ledger;
    if (report.events & ended && !report.can_be_summed()) {  // it would spoil the others' figures
      count_atomically(ledger.excluded);
      report.events &= ~ended;
    }
    tally.add(t, report);
    if (may_wrap && report.events & wrapped) count_atomically(ledger.wraps);
    if (has_floats && report.events & not_finite) count_atomically(ledger.non_finite);
  }
};
