// The one argument of `record`.
#pragma once
#include "games/kit/portable.h"

using Score = i32;
constexpr int own_measures = 0, measure_count = 0;

#include "kernels/history.h"
#include "kernels/integers.h"

struct Recording {
  u32 games, reset;
  History history;
  Integers scores, flags;
};
