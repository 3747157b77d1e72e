// From a warp's reports to the block's rows in shared memory. All lanes make each call.
#pragma once
#include "kernels/cuda/warp.h"
#include "kernels/sinks/history.h"

// Atomics on one row would have to take turns. So the warp combines, and then a lane adds each field.
inline void combine_and_add(Row& target, const Report& report) {
  Row row = Row::of(report);
  u64 mine = 0;
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64 value = row.fields[which];
    value = field::is_count(which) ? warp_sum(value)
            : field::is_sum(which) ? warp_wide_sum(value)
                                   : warp_wide_max(value);
    if (which % warp_size == lane_in_warp()) mine = value;
    if (which % warp_size == warp_size - 1 || which == field::number - 1)
      add_atomically(target, which - which % warp_size + lane_in_warp(), mine), mine = 0;
  }
}

// One lane adds its report to a row in shared memory. That adds 32 bits in hardware, but 64 only in a loop.
inline void add_alone(Row& target, const Report& report) {
  Row row = Row::of(report);
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64 &total = target.fields[which], value = row.fields[which];
    u32 *halves = reinterpret_cast<u32*>(&total), low = value, high = value >> 32;
    if (!field::is_sum(which)) {
      if (value > *static_cast<volatile u64*>(&total)) atomicMax(&total, value);
    } else if (field::is_count(which)) {
      if (low) atomicAdd(halves, low);
    } else {
      if (low) high += atomicAdd(halves, low) > ~low;
      if (high) atomicAdd(halves + 1, high);
    }
  }
}

// Larger reports would not leave the rules their registers, nor the boards their share of shared memory.
constexpr bool is_report_small = sizeof(Report) <= 32;

// Adds the reports of the lanes that have news to the warp's queue, which `flush` empties when it is full.
template <class Flush>
void enqueue(Report* queue, u32& queued, const Report& report, Flush flush) {
  bool has_news = report.events & (ended | illegal);
  u32 reporters = __ballot_sync(whole_warp, has_news);
  if (queued + __popc(reporters) > warp_size) flush();
  if (has_news) queue[queued + __popc(reporters & ((1u << lane_in_warp()) - 1))] = report;
  queued += __popc(reporters);
}

// A report for each lane: an empty one if too few were queued.
inline Report dequeue(const Report* queue, u32& queued) {
  __syncwarp();
  Report report = lane_in_warp() < queued ? queue[lane_in_warp()] : Report{};
  __syncwarp();
  queued = 0;
  return report;
}

// For `record`. A round often brings one report or none, and combining takes 160 instructions.
// So reports queue up until there is one for nearly every lane.
template <int max_threads>
class OneRowTally {
 public:
  static constexpr int max_steps = 1;

  explicit OneRowTally(Row* row) : row_(row) {}

  void add(u32 /* step */, const Report& report) {
    if constexpr (is_report_small)
      enqueue(queue(), queued_, report, [&] { flush(); });
    else
      combine_and_add(*row_, report);
  }

  void flush() {
    if constexpr (is_report_small)
      if (queued_) combine_and_add(*row_, dequeue(queue(), queued_));
  }

 private:
  static Report* queue() {
    __shared__ Report queues[max_threads];
    return queues + (threadIdx.x - lane_in_warp());
  }

  Row* row_;
  u32 queued_ = 0;
};
