// Keeps each episode's measures, as doubles. It must come before `Quota` in the list, which counts the
// episode.
#pragma once
#include "kernels/sinks/quota.h"

struct QuotaMeasures : Sink {
  template <class Own>
  static bool after_episode(const Batch& batch, u32 game, const Own& slot) {
    const auto measures = slot.rules.measure(slot.state);
    double* kept = reinterpret_cast<double*>(batch.arrays.quota_measures);
    kept += Quota::next_place(batch, game) * own_measures;
    each_index<own_measures>([&](int i) { kept[i] = measures.values[i]; });
    return true;
  }
};
