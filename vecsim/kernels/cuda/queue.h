// The tally for a launch of many steps with float scores or measures. All lanes make each call.
//
// A step's few reports wait in the warp's stage until there is one for nearly every lane, and then each lane
// adds one to its step's row. Flush before the stage is used for writing.
#pragma once
#include "kernels/cuda/write.h"

class QueueTally {
 public:
  static constexpr int max_steps = launch_steps(GPU_LAUNCH_STEPS);

  explicit QueueTally(Row* rows) : rows_(rows) {}

  void add(u32 step, Report report) {
    if (!can_queue || __popc(__ballot_sync(whole_warp, report.events & (ended | illegal))) > most_queued)
      return combine_and_add(rows_[step], report);
    report.events = u8(report.events) | step << 8;
    enqueue(queue(), queued_, report, [&] { flush(); });
  }

  void flush() {
    if (!can_queue) return;
    Report report = dequeue(queue(), queued_);
    Row row = Row::of(report);
    UNROLL
    for (int which = 0; which < field::number; ++which)
      add_atomically(rows_[report.events >> 8], which, row.fields[which]);
  }

 private:
  static constexpr int most_queued = 6;  // of one step: their atomics take turns

  static Report* queue() { return reinterpret_cast<Report*>(warp_stage()); }

  Row* rows_;
  u32 queued_ = 0;
};
