// What a policy header builds on. It follows the game's header, and defines `struct Policy : PolicyDefaults`;
// see docs/your-own-policy.md.
#pragma once
#include "games/kit/game.h"

using Legal = Bits<Game::actions>;

// All that a policy may see of a game. The episode's key is not here, so future chance stays hidden.
struct Position {
  Game::State state;
  Legal legal;
  i32 score, turns;  // player 0's score, and both players' moves
  const Game::Memory* memory;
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
  static void learn(const Position&, Outcome, float* /* parameters */, AnyMemory&) {}
};

// Stray bits from a careless game must not become actions.
inline Legal legal_in(const Game::State& state) { return Game::legal(state) & Legal::all(); }

inline u32 any_of(const Legal& actions, Random& random) { return actions.nth(random.below(actions.count())); }

// Only a game that declares a Memory is given one.
template <class Rules = Game>
Outcome follow_rules(Game::State& state, u32 action, Random& chance, Game::Memory* memory) {
  if constexpr (__is_empty(typename Rules::Memory))
    return Rules::step(state, action, chance);
  else
    return Rules::step(state, action, chance, *memory);
}

// A copy of a game, to play ahead in. Its Memory stands apart, so that the rest can stay in registers.
struct Lookahead : Position {
  bool over = false;

  Lookahead(const Position& position, Game::Memory& scratch) : Position(position), scratch_(&scratch) {
    if (!__is_empty(Game::Memory)) scratch = *position.memory;
    memory = &scratch;
  }

  // A legal action, with chance from the policy's own stream.
  void play(u32 action, Random& random) {
    bool by_first_player = Game::mover(state) == 0;
    Outcome outcome = follow_rules(state, action, random, scratch_);
    legal = legal_in(state);
    score += by_first_player ? outcome.reward : -outcome.reward;
    over = outcome.over || !legal.any();
    ++turns;
  }

 private:
  Game::Memory* scratch_;
};
