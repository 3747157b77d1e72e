// One turn of one game, with the engine's chores: illegal actions, limits and restarts.
// Both back ends call exactly these functions, which is why they agree.
#pragma once
#include "engine/kernels/tile.h"

enum class Autoreset { same_step, next_step, disabled };
constexpr Autoreset autoreset = Autoreset::AUTORESET;

constexpr u32 max_stalls = 100;  // illegal actions in a row that truncate an episode

struct Move {
  i32 reward;
  u32 events;
};

inline bool is_waiting(const Slot& slot) { return autoreset != Autoreset::same_step && slot.waiting; }

inline Slot start_episode(Key key) {
  Random chance(key, 0, Random::for_game);
  Slot slot{};
  slot.state = Game::reset(chance);
  slot.legal = Game::legal(slot.state);
  slot.key = key;
  return slot;
}

// What `reset` makes of a game that it was asked to restart.
inline Slot reset_game(const Batch& batch, u32 game, Key key) {
  return start_episode(batch.reseed ? Key::of_first_episode(batch.seed, batch.first_game + game)
                                    : key.of_next_episode());
}

// The common part of a turn. It has no side effects beyond the slot, so that it vectorises.
template <bool known_legal>
Move play(Slot& slot, u32 action, i32 max_turns) {
  if (is_waiting(slot)) return {0, waited};
  bool is_legal = known_legal || slot.legal.has(action);
  bool by_first_player = Game::mover(slot.state) == 0;
  ++slot.turns;
  Outcome outcome =
      Game::players == 2 ? Outcome{-1, true} : Outcome{0, Game::illegal_action == Illegal::ends_episode};
  if (is_legal) {
    Random chance(slot.key, slot.turns, Random::for_game);
    outcome = Game::step(slot.state, action, chance);
    slot.legal = Game::legal(slot.state);
  }
  slot.stalls = is_legal ? 0 : slot.stalls + 1;
  slot.score += by_first_player ? outcome.reward : -outcome.reward;

  // A game that cannot move and does not end is broken; truncating it keeps every policy safe.
  bool out_of_turns = slot.turns >= max_turns;
  bool cut_short = out_of_turns | (slot.stalls >= max_stalls) | !slot.legal.any();
  u32 events = outcome.over ? terminated : cut_short ? truncated : 0u;
  return {outcome.reward, events | (is_legal ? 0u : illegal) | (GYMNASIUM && out_of_turns ? at_limit : 0u)};
}

// The rare part, for a move with events: passes an ended episode to `keep`, and restarts what is due.
template <class Keep>
void settle(Slot& slot, u32 events, Keep keep) {
  if (events & ended) {
    if (events & terminated || !slot.legal.any()) slot.legal = Legal::all();
    keep(slot);
    slot.waiting = 1;
  }
  constexpr u32 restart_on = autoreset == Autoreset::same_step   ? ended
                             : autoreset == Autoreset::next_step ? waited
                                                                 : 0u;
  if (events & restart_on) slot = start_episode(slot.key.of_next_episode());
}

// The compiled-in policy, at one game.
class Agent {
 public:
  Agent(const Batch& batch, u32 game)
      : parameters_(batch.parameters + game * batch.parameter_stride),
        memory_(static_cast<Policy::Memory*>(batch.policy_memory) + game) {}

  u32 choose(const Slot& slot) const {
    if (is_waiting(slot)) return 0;
    Random random(slot.key, slot.turns + 1, Random::for_policy);
    return Policy::choose(slot, random, parameters_, *memory_);
  }

  void learn(const Slot& slot, Move move) const {
    if (!(move.events & waited))
      Policy::learn(slot, {move.reward, (move.events & terminated) != 0}, parameters_, *memory_);
  }

 private:
  float* parameters_;
  Policy::Memory* memory_;
};
