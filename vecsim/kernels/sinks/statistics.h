// Adds finished episodes and illegal actions to the history.
#pragma once

struct Statistics : Sink {
  static constexpr bool needs_history = true;

  template <class Tally>
  static void after_events(const Batch& batch, Tally& tally, u32 t, Report report) {
    HistoryHead& head = *batch.history.head;
    head.screen(report);
    tally.add(t, report);
    head.count_wraps(report.events);
    if (has_floats && report.events & not_finite) count_atomically(head.non_finite);
    if (OPPONENT && report.events & forfeit) count_atomically(head.forfeits);
  }
};
