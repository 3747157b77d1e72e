// Gabillon, Ghavamzadeh and Scherrer's DT-20 controller.
#pragma once
#include "policies/tetris/kit/controller.h"

struct Policy : Controller {
  static u32 choose(const Position& position, Random&, float*, Memory&) {
    return best_placement(position, {-2.68, 1.38, -2.41, -6.32, 2.03, -2.71, -0.43, -9.48, 0.89});
  }
};
