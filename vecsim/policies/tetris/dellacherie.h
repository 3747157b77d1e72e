// Dellacherie's controller, whose six weights were set by hand.
#pragma once
#include "policies/tetris/kit/controller.h"

struct Policy : Controller {
  static u32 choose(const Position& position, Random&, float*, Memory&) {
    return best_placement(position, {-1, 1, -1, -1, -4, -1});
  }
};
