// Adds finished episodes and illegal actions to the history.
#pragma once

struct Statistics : Sink {
  static constexpr bool needs_history = true;

  template <class Tally>
  static void after_events(const Batch& batch, Tally& tally, u32 t, Report report) {
    HistoryHead& head = *batch.history.head;
    if (report.events & ended && !report.can_be_summed()) {  // it would spoil the others' figures
      count_atomically(head.excluded);
      report.events &= ~ended;
    }
    tally.add(t, report);
    if (may_wrap && report.events & wrapped) count_atomically(head.wraps);
    if (has_floats && report.events & not_finite) count_atomically(head.non_finite);
  }
};
