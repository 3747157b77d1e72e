// What a game shows under `observation="planes"`: sets of the board's cells, each a channel of 0 and 1.
#pragma once
#include "games/kit/bits.h"

namespace vecsim {

template <int count, int height, int width>
struct Planes {
  Bits<height * width> sets[count];
};

}  // namespace vecsim
