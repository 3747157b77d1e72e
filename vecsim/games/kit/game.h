// What a game header builds on. It defines `struct Game : GameDefaults`; see docs/headers.md.
#pragma once
#include "games/kit/action_set.h"
#include "games/kit/grid.h"
#include "games/kit/planes.h"
#include "games/kit/position.h"
#include "games/kit/random.h"

// A number that users may choose, compiled in. The loader reads these lines and defines the value.
// The last three may be sums and products of numbers and earlier options.
#define OPTION(type, name, usual, lowest, highest) static constexpr type name = OPTION_##name

// How the board and each value of a cell are drawn. Only the renderer reads these lines.
#define LAYOUT(kind, colour) static_assert(true)
#define LOOK(value, text, shape, colour) static_assert(true)

// Something for tools to know without compiling: `HINT(name, numbers or strings...)`.
#define HINT(...) static_assert(true)

struct Outcome {
  i32 reward;  // for the player who moved
  bool over;   // the rules end the episode
};

// With several players an illegal action always loses. With one, the game declares what it does.
enum class Illegal { ends_episode, wastes_turn };

struct GameDefaults {
  static constexpr int version = 1;  // of the rules: changes whenever a seeded run or the State would
  static constexpr int players = 1;
  static constexpr i32 max_turns = largest_i32;
  static constexpr Illegal illegal_action = Illegal::ends_episode;
  static constexpr bool hidden_information = false;  // the State holds more than a player may know

  // Room for what does not fit in registers. A game that declares it gets it as `step`'s last argument.
  // It starts as zero bytes, and is not cleared between episodes.
  struct Memory {};

  // A `step` that returns this promises that no score leaves the range of an i32, and is spared the check.
  struct BoundedOutcome : Outcome {};
  struct Undeclared {};

  template <class State>
  static int mover(const State&) {
    return 0;
  }

  // Makes `observe` and `mover` speak of the other player: for `sim.observe`, and for a learner's last board.
  template <class State>
  static Undeclared hand_over(State&) {
    return {};
  }

  // Whether a state from a snapshot is safe to show and, unless the episode is over, to play on.
  template <class State>
  static bool is_sound(const State&, bool /* over */) {
    return true;
  }
};
