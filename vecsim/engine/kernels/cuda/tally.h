// From a warp's reports to the block's rows in shared memory. All lanes make each call.
#pragma once
#include "engine/kernels/cuda/warp.h"
#include "engine/kernels/history.h"

inline void add_atomically(Row& row, u32 which, u64 value) {
  if (value)
    which < field::best ? atomicAdd(row.fields + which, value) : atomicMax(row.fields + which, value);
}

// Atomics on one row would have to take turns. So the warp combines, and then a lane adds each field.
inline void combine_and_add(Row& target, const Report& report) {
  Row row = Row::of(report);
  u64 mine = 0;
  UNROLL
  for (int which = 0; which < field::number; ++which) {
    u64 value = row.fields[which];
    bool is_flag = which == field::count || which == field::truncated || which == field::illegal;
    value = is_flag ? warp_sum(value) : which < field::best ? warp_wide_sum(value) : warp_wide_max(value);
    if (which == lane_in_warp()) mine = value;
  }
  add_atomically(target, lane_in_warp(), mine);
}

// For a launch of one step. A round often brings one report or none, and combining takes 160 instructions.
// So reports queue up until there is one for nearly every lane.
template <int max_threads>
class OneRowTally {
 public:
  static constexpr int max_steps = 1;

  explicit OneRowTally(Row* row) : row_(row) {}

  void add(const Report& report) {
    if (!STATISTICS) return;
    bool has_news = report.events & (ended | illegal);
    u32 reporters = __ballot_sync(whole_warp, has_news);
    if (queued_ + __popc(reporters) > warp_size) flush();
    if (has_news) queue()[queued_ + __popc(reporters & ((1u << lane_in_warp()) - 1))] = report;
    queued_ += __popc(reporters);
  }

  void flush() {
    if (queued_ == 0) return;
    __syncwarp();
    Report report = lane_in_warp() < queued_ ? queue()[lane_in_warp()] : Report{};
    __syncwarp();
    queued_ = 0;
    combine_and_add(*row_, report);
  }

 private:
  static Report* queue() {
    __shared__ Report queues[max_threads];
    return queues + (threadIdx.x - lane_in_warp());
  }

  Row* row_;
  u32 queued_ = 0;
};

// For a launch of many steps, where short games report on every one. While scores are small, a step's reports
// reduce to a few words, which one lane holds. When all lanes hold some, each adds its own to its step's row.
class ManyRowsTally {
 public:
  static constexpr int max_steps = GPU_LAUNCH_STEPS;

  explicit ManyRowsTally(Row* rows) : rows_(rows) {}

  // The lanes' games must be consecutive.
  void add(u32 step, const Report& report) {
    if (!STATISTICS) return;
    bool has_ended = report.events & ended;
    u32 score = has_ended ? report.score : 0, turns = has_ended ? report.turns : 0;
    if (__any_sync(whole_warp, score + score_limit >= 2 * score_limit || turns >= turn_limit))
      return combine_and_add(rows_[step], report);

    u32 lane = lane_in_warp(), flags = has_ended | (report.events & truncated ? 1 << 8 : 0) |
                                       (report.events & illegal ? 1 << 16 : 0);
    Digest digest = {warp_sum(flags) | step << 24,
                     report.game - lane,
                     warp_sum(score),
                     warp_sum(score * score),
                     warp_sum(turns),
                     warp_max(has_ended ? (score_limit + score) * warp_size + (warp_size - 1 - lane) : 0),
                     warp_max(has_ended ? (score_limit - score) * warp_size + (warp_size - 1 - lane) : 0)};
    if (lane == holders_) held_ = digest;
    if (++holders_ == warp_size) flush();
  }

  void flush() {
    if (lane_in_warp() < holders_) {
      Row row = held_.row();
      UNROLL
      for (int which = 0; which < field::number; ++which)
        add_atomically(rows_[held_.flags_and_step >> 24], which, row.fields[which]);
    }
    holders_ = 0;
  }

 private:
  // Below these, a warp's sums fit a word.
  static constexpr u32 score_limit = 1 << 13, turn_limit = 1 << 26;
  static_assert(max_steps <= 256);

  struct Digest {
    u32 flags_and_step;  // a byte each: how many ended, were truncated, played illegally; and the step
    u32 first_game, sum, squares, turns;
    u32 best, worst;  // the score above the inverted lane, as in a row

    Row row() const {
      u32 count = flags_and_step & 255;
      auto game = [&](u32 extreme) { return first_game + ~extreme % warp_size; };
      Row row{};
      row.fields[field::count] = count;
      row.fields[field::truncated] = flags_and_step >> 8 & 255;
      row.fields[field::illegal] = flags_and_step >> 16 & 255;
      row.fields[field::sum] = i64(i32(sum));
      row.fields[field::squares_low] = squares;
      row.fields[field::turns] = turns;
      row.fields[field::best] = count ? Row::as_best(best / warp_size - score_limit, game(best)) : 0;
      row.fields[field::worst] = count ? Row::as_worst(score_limit - worst / warp_size, game(worst)) : 0;
      return row;
    }
  };

  Row* rows_;
  Digest held_{};
  u32 holders_ = 0;
};
