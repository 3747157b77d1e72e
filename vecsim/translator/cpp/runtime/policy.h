// What a policy that was translated from Python builds on. It sees what a player sees, and no more.
#pragma once
#include "games/kit/policy.h"
#include "translator/cpp/runtime/circular.h"
#include "translator/cpp/runtime/draws.h"
#include "translator/cpp/runtime/wide.h"

namespace vecsim::py {

// A set that is read as an array of bools.
struct Members {
  const Legal& set;

  bool operator[](u32 i) const { return set.has(i); }
};

template <class Translated>
struct PolicyBase : PolicyDefaults {
  static constexpr bool learns = false;

  // After a fault, the action is one that no game allows.
  static engine::Action choose(const Position& position, Random& random, float* weights, Memory&) {
    using Value = engine::Either<engine::is_discrete, i32, engine::ActionShape::Value>;
    engine::Board board{};
    engine::call_observe(position.rules, position.state, position.player, board);
    alignas(engine::Board) engine::BoardShape::Value seen[engine::BoardShape::size];
    copy_bytes(seen, &board, sizeof seen);
    Value chosen[engine::ActionShape::size];
    ErrorReporter reporter = position.reporter;
    Translated::play(seen, position.legal, weights, random, reporter, chosen);
    if (reporter.fault)
      for (Value& value : chosen) value = engine::is_same<Value, i32> ? Value(largest_i32) : Value(math::nan);
    engine::Action action;
    copy_bytes(&action, chosen, sizeof action);
    return action;
  }
};

}  // namespace vecsim::py
