// The tally for steps on which many games end, with integer scores and no measures. All lanes make each call.
//
// While scores are small, a step's reports reduce to a few words, which wait in the warp's stage. When there
// is such a digest for every lane, each adds one to its step's row. Flush before the stage is used for
// writing.
#pragma once
#include "kernels/cuda/outputs/write.h"

class DigestTally {
 public:
  static constexpr int max_steps = GPU_LAUNCH_STEPS;

  explicit DigestTally(Row* rows) : rows_(rows) {}

  // The lanes' games must be consecutive.
  void add(u32 step, const Report& report) {
    bool has_ended = report.events & ended;
    u32 score = has_ended ? report.score : 0, turns = has_ended ? report.turns : 0;
    if (__any_sync(whole_warp, score + score_limit >= 2 * score_limit || turns >= turn_limit))
      return combine_and_add(rows_[step], report);

    static_assert(terminated == 1 && truncated == 2 && illegal == 4);
    u32 middle = has_ended ? score_limit * warp_size + (warp_size - 1 - lane_in_warp()) : 0;
    Digest digest = {step,
                     report.game,
                     warp_sum((report.events & 7) * 0x4081 & 0x010101),
                     warp_sum(score),
                     warp_sum(score * score),
                     warp_sum(turns),
                     warp_max(middle + score * warp_size),
                     warp_max(middle - score * warp_size)};
    if (lane_in_warp() == 0) digests()[waiting_] = digest;
    if (++waiting_ == warp_size) flush();
  }

  void flush() {
    __syncwarp();
    if (lane_in_warp() < waiting_) {
      Digest digest = digests()[lane_in_warp()];
      merge_atomically(rows_[digest.step], digest.row());
    }
    __syncwarp();
    waiting_ = 0;
  }

 private:
  // Below these, a warp's sums fit a word.
  static constexpr u32 score_limit = 1 << 13, turn_limit = 1 << 26;

  struct alignas(16) Digest {
    u32 step, first_game;
    u32 counts;  // a byte each: terminated, truncated, illegal
    u32 sum, squares, turns;
    u32 best, worst;  // the score above the inverted lane, as in a row

    Row row() const {
      auto game = [&](u32 extreme) { return first_game + ~extreme % warp_size; };
      Row row{};
      row.fields[field::count] = u8(counts + (counts >> 8));
      row.fields[field::truncated] = u8(counts >> 8);
      row.fields[field::illegal] = counts >> 16;
      row.fields[field::sum] = i64(i32(sum));
      row.fields[field::squares_low] = squares;
      row.fields[field::turns] = turns;
      if (row.fields[field::count]) {
        row.fields[field::best] = Row::as_best(best / warp_size - score_limit, game(best));
        row.fields[field::worst] = Row::as_worst(score_limit - worst / warp_size, game(worst));
      }
      return row;
    }
  };

  static_assert(sizeof(Digest) <= tally_bytes);
  static Digest* digests() { return reinterpret_cast<Digest*>(tally_stage()); }

  Row* rows_;
  u32 waiting_ = 0;
};
