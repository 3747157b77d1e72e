// What a general game builds on: one with floats, other kinds of action, many players, parameters or
// measures. It defines `struct Game : vecsim::GeneralGame`; see docs/general-games.md.
#pragma once
#include "games/kit/draws.h"
#include "games/kit/game.h"
#include "games/kit/math.h"
#include "games/kit/tensor.h"

// A member of the game that users set at run time: a number or a Tensor, and its default.
#define PARAMETER(type, name, ...) type name = __VA_ARGS__

// The same for any number of rows of that type, and the default rows.
#define TABLE(type, name, ...)                        \
  static vecsim::Table<type> default_of_##name() {    \
    static const type rows[] = {__VA_ARGS__};         \
    return {rows, i32(sizeof rows / sizeof rows[0])}; \
  }                                                   \
  vecsim::Table<type> name = default_of_##name()

// Names the values that `measure` returns. Only the loader reads this line.
#define MEASURES(...) static_assert(true)

namespace vecsim {

struct GeneralGame : GameDefaults, General {
  static constexpr int actions = 0;  // of a game whose `Action` is a number

  static constexpr Bounds board_bounds(int /* value */) { return {-math::infinity, math::infinity}; }
  static constexpr Bounds action_bounds(int /* value */) { return {-math::infinity, math::infinity}; }

  // One value of a random action: uniform, or where a bound is missing, as gymnasium samples it.
  static void sample(i32& value, Bounds bounds, Random& random) {
    value = i32(bounds.low) + random.below(u32(bounds.high - bounds.low) + 1);
  }
  static void sample(float& value, Bounds bounds, Random& random) {
    float low = bounds.low, high = bounds.high;
    if (math::isinf(low))
      value = math::isinf(high) ? normal(random) : high - exponential(random);
    else if (math::isinf(high))
      value = low + exponential(random);
    else  // in halves, as the whole width may pass the largest float
      value = math::clip(2 * uniform(random, low / 2, high / 2), low, high);
  }
  static void sample(double& value, Bounds bounds, Random& random) {
    float drawn;
    sample(drawn, bounds, random);
    value = larger(bounds.low, smaller<double>(drawn, bounds.high));
    if (bounds.is_whole) value = bounds.low + random.below(u32(bounds.high - bounds.low) + 1);
  }
};

}  // namespace vecsim
