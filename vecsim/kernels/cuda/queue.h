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
    for (int which = 0; which < field::number; ++which) {
      Row& target = rows_[report.events >> 8];
      field::is_sum(which) ? add_in_halves(target.fields[which], row.fields[which])
                           : add_atomically(target, which, row.fields[which]);
    }
  }

 private:
  static constexpr int most_queued = 6;  // of one step: their atomics take turns

  // Shared memory adds 32 bits in hardware, but 64 in a loop, which the reports of one step would repeat.
  static void add_in_halves(u64& sum, u64 value) {
    u32* halves = reinterpret_cast<u32*>(&sum);
    u32 low = value, high = value >> 32;
    if (low) high += atomicAdd(halves, low) > ~low;
    if (high) atomicAdd(halves + 1, high);
  }

  static Report* queue() { return reinterpret_cast<Report*>(tally_stage()); }

  Row* rows_;
  u32 queued_ = 0;
};
