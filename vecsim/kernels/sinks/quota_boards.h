// Keeps each episode's final board. It must come before `Quota` in the list, which counts the episode.
#pragma once
#include "kernels/sinks/quota.h"

struct QuotaBoards : Sink {
  static bool after_episode(const Batch& batch, u32 game, const Slot& slot) {
    write_alone<Boards>(batch.arrays.quota_boards, Quota::next_place(batch, game), slot);
    return true;
  }
};
