// The one argument of `record`.
#pragma once
#include "kernels/history.h"
#include "kernels/integers.h"

struct Recording {
  u32 games, reset;
  History history;
  Integers scores, flags;
};
