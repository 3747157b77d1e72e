// The element type of each thing that an array can hold. `Spec.items` has the same in Python.
#pragma once
#include "games/kit/portable.h"

namespace item {
using board = i8;
using mask = i8;
using action = i16;
using player = i8;
using score = i32;
using reward = float;
using count = i32;
using flag = bool;
}  // namespace item
