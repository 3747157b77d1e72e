// What only a game that was translated from Python declares. translator/interfaces/ writes these names.
#pragma once
#include "games/kit/portable.h"

namespace vecsim::py {

struct Extras {
  static constexpr bool is_env = false;  // It is a gymnasium Env, so a mask only advises.
  static constexpr i32 first_action = 0;

  // The State and the Memory each begin with that many bytes of generators. A game that has any declares
  // `rekey(State&, Random&, bool all)`. Without `all`, those that `__init__` seeded stay as they are.
  static constexpr u32 chance_bytes = 0, chance_memory_bytes = 0;
  static constexpr u32 kept_memory_bytes = 0;      // The rest of the Memory is scratch.
  static constexpr bool moves_use_memory = false;  // Otherwise only `reset` does.

  // The place in the Memory of a Mersenne twister that moves draw from. Its position follows its words.
  static constexpr int twister_at = -1;

  static constexpr bool has_arena = false;  // Its Memory's member `arena` follows the part that is kept.
  static constexpr int info_bytes = 0;      // of the row that `inform` fills
};

// A game extends this if all its rules reach its Memory, and not only `step`.
struct Spacious {
  mutable void* memory;
};

// A game extends this if it reads the time, which is the host's at the launch.
struct Timed {
  double clocks[3];
};

// What a caller has asked of an Env's `reset`. A restart asks nothing.
struct Request {
  u64 seed;
  u32 form;  // of the options
  bool is_seeded, is_given;
};

// What an Env's `step` returns. It has a destructor for the same reason as `Result<double>`.
struct Transition {
  double reward;
  bool over, cut;

#ifdef __clang__
  ~Transition() {}
#endif
};

}  // namespace vecsim::py
