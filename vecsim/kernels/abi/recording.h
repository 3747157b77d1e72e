// The one argument of `record`.
#pragma once
#include "games/kit/portable.h"

#ifndef SCORE
#define SCORE i32
#endif
using Score = SCORE;
constexpr int own_measures = 0, measure_count = 0;

#include "kernels/abi/integers.h"
#include "kernels/sinks/history.h"

struct Recording {
  u32 games, reset;
  History history;
  Integers scores, flags;

  // Of a finished game. A score that would spoil the others' figures is only counted.
  Report report(u32 game, Score score) const {
    if (is_in_range(score)) return {{}, terminated, game, score, 0};
    count_atomically(history.head->excluded);
    return {};
  }
};
