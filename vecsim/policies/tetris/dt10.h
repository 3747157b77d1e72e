// Gabillon, Ghavamzadeh and Scherrer's DT-10 controller.
#pragma once
#include "policies/tetris/kit/controller.h"

struct Policy : Controller {
  static u32 choose(const Position& position, Random&, float*, Memory&) {
    return best_placement(position, {-2.18, 2.42, -2.17, -3.31, 0.95, -2.22, -0.81, -9.65, 1.27});
  }
};
