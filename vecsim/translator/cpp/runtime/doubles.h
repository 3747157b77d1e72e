// Functions of doubles that give the same bits on every device, as they use only operations that IEEE 754
// rounds exactly. None has a loop or an index, so that a loop over games vectorises.
// The polynomials are Chebyshev fits of the series' tails. docs/mathematics.md has the errors.
#pragma once
#include "translator/cpp/runtime/doubles/angles.h"
#include "translator/cpp/runtime/doubles/division.h"
#include "translator/cpp/runtime/doubles/powers.h"
