// The tally for a launch of many steps, if episodes are long or rows wide. All lanes make each call.
//
// Each lane holds its latest report in registers. Only when one of them gets a second does each add its own
// to its step's row, so that the warp pays once for many reports.
#pragma once
#include "kernels/cuda/history/tally.h"

class HoldingTally {
 public:
  static constexpr int max_steps = launch_steps(GPU_LAUNCH_STEPS);

  explicit HoldingTally(Row* rows) : rows_(rows) {}

  void add(u32 step, Report report) {
    if (!is_report_small) return combine_and_add(rows_[step], report);
    bool has_news = report.events & (ended | illegal);
    if (u32 seconds = __ballot_sync(whole_warp, has_news && held_.events)) {
      if (__popc(seconds) > most_alone) return combine_and_add(rows_[step], report);
      flush();
    }
    report.events = u8(report.events) | step << 8;
    held_.game = report.game;  // always the same, so it needs no register
    if (has_news) held_ = report;
  }

  void flush() {
    if (held_.events) add_alone(rows_[held_.events >> 8], held_);
    held_.events = 0;
  }

 private:
  // Episodes of a fixed length end together, and so many atomics on one row would take turns.
  static constexpr int most_alone = 12;

  Row* rows_;
  Report held_{};
};
