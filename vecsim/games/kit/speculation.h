// A loop of unknown length in `step` stops a CPU from playing games abreast. A speculative move makes a fixed
// number of rounds instead. The few moves for which those fall short are taken back, and played again alone.
#pragma once
#include "games/kit/portable.h"

namespace vecsim {

struct Speculation {
  u32 failed;
};

// A game with this further base has a `step` that takes a `Speculation*` last. If that is null, the move must
// be played in full.
struct Speculative {
  static constexpr bool gains_by_speculation = true;  // An option may say otherwise.
  Speculation* speculation = nullptr;                 // Only a CPU's vectorised loop sets it.
};

}  // namespace vecsim
