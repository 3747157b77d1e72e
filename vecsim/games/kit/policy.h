// What a policy header builds on. It follows the game's header, and defines `struct Policy : PolicyDefaults`;
// see docs/cpp-policies.md.
#pragma once
#include "games/kit/teamwork.h"
#include "kernels/rules/rules.h"

using Legal = vecsim::engine::Legal;

// All that a policy may see of a game. The episode's key is not here, so future chance stays hidden.
struct Position {
  Game::State state;
  Legal legal;
  vecsim::engine::Reward score;  // player 0's, or with a reward each, every player's
  i32 turns;                     // all players' moves
  const Game::Memory* memory;
  int player;                      // who is to choose
  Game rules;                      // with this game's parameters
  vecsim::ErrorReporter reporter;  // for a policy in Python
};

struct PolicyDefaults {
  static constexpr u64 parameter_count = 0;    // floats
  static constexpr bool always_legal = false;  // a promise, which spares the engine its check
  static constexpr u64 effort = 1;             // of a choice, in moves, roughly; it sizes launches
  static constexpr bool remembers = true;      // Memory matters from move to move, so snapshots keep it

  // A policy may also declare `learns`: whether it writes parameters that all games share.

  // Scratch for one game. It starts as zero bytes, and lasts while `run` goes on with this policy.
  struct Memory {};

  // Called after each move, with the position that it led to.
  template <class AnyMemory>
  static void learn(const Position&, vecsim::engine::Ending, float* /* parameters */, AnyMemory&) {}
};

// The base of the policy `network`, which the engine treats in a way of its own.
namespace vecsim::engine {
struct Networked {};

template <class Rule>
constexpr bool is_network = __is_base_of(Networked, Rule);
}  // namespace vecsim::engine

template <class Set = Legal>
u32 any_of(const Set& actions, Random& random) {
  return actions.nth(random.below(actions.count()));
}

// A copy of a game, to play ahead in. Its Memory stands apart, so that the rest can stay in registers.
struct Lookahead : Position {
  bool over = false;

  Lookahead(const Position& position, Game::Memory& scratch) : Position(position), scratch_(&scratch) {
    if (!__is_empty(Game::Memory)) scratch = *position.memory;
    memory = &scratch;
    vecsim::engine::use_memory(rules, &scratch);
  }

  // A legal action, or in a simultaneous game each player's, with chance from the policy's own stream.
  void play(const vecsim::engine::Played& action, Random& random) {
    namespace engine = vecsim::engine;
    bool by_second_player = rules.mover(state) != 0;
    forget_future(random);
    auto outcome = engine::call_step(rules, state, action, random, scratch_);
    find_mover();
    engine::add_reward(score, engine::for_other_if(by_second_player, outcome.reward));
    over |= outcome.over || engine::is_cut(outcome);
    ++turns;
  }

  // Redraws all that the player to choose cannot know, if the game says how.
  void resample(Random& random) {
    forget_future(random);
    vecsim::engine::call_resample(rules, state, player, random, scratch_);
    find_mover();
  }

 private:
  Game::Memory* scratch_;
  bool is_keyed_ = false;

  void forget_future(Random& random) {
    if (vecsim::engine::has_generators && !is_keyed_)
      vecsim::engine::call_rekey(rules, state, random), is_keyed_ = true;
  }

  void find_mover() {
    if (!vecsim::engine::simultaneous) player = rules.mover(state);
    vecsim::engine::call_legal(rules, state, player, legal);
    over = !legal.any();
  }
};
