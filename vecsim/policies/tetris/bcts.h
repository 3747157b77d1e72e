// Thiery and Scherrer's BCTS controller, found by cross-entropy.
#pragma once
#include "policies/tetris/kit/controller.h"

struct Policy : Controller {
  static u32 choose(const Position& position, Random&, float*, Memory&) {
    return best_placement(position, {-12.63, 6.60, -9.22, -19.77, -13.08, -10.49, -1.61, -24.04});
  }
};
