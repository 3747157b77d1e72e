// One turn of one game, with the engine's chores: illegal actions, limits and restarts.
// Both back ends call exactly these functions, which is why they agree.
#pragma once
#include "engine/kernels/tile.h"

enum class Autoreset { same_step, next_step, disabled, quota };
constexpr Autoreset autoreset = Autoreset::AUTORESET;

constexpr u32 max_stalls = 100;  // illegal actions in a row that truncate an episode

struct Move {
  i32 reward;
  u32 events;
};

inline bool is_waiting(const Slot& slot) { return autoreset != Autoreset::same_step && slot.waiting; }

// Stray bits from a careless game must not become actions.
inline Legal legal_in(const Game::State& state) { return Game::legal(state) & Legal::all(); }

inline Slot start_episode(Key key) {
  Random chance(key, 0, Random::for_game);
  Slot slot{};
  slot.state = Game::reset(chance);
  slot.legal = legal_in(slot.state);
  slot.key = key;
  return slot;
}

// What `reset` makes of a game that it was asked to restart.
inline Slot reset_game(const Batch& batch, u32 game, Key key) {
  return start_episode(batch.reseed ? Key::of_first_episode(batch.seed, batch.first_game + game)
                                    : key.of_next_episode());
}

// Only a game that declares a Memory is given one.
template <class Rules = Game>
Outcome follow_rules(const Batch& batch, u32 game, Game::State& state, u32 action, Random& chance) {
  if constexpr (__is_empty(typename Rules::Memory))
    return Rules::step(state, action, chance);
  else
    return Rules::step(state, action, chance, static_cast<Game::Memory*>(batch.game_memory)[game]);
}

// The common part of a turn. It touches nothing but this game, so that it vectorises.
template <bool known_legal>
Move play(const Batch& batch, u32 game, Slot& slot, u32 action) {
  if (is_waiting(slot)) return {0, waited};
  bool is_legal = known_legal || slot.legal.has(action);
  bool by_first_player = Game::players == 1 || Game::mover(slot.state) == 0;
  ++slot.turns;
  constexpr bool illegal_ends = Game::players == 2 || Game::illegal_action == Illegal::ends_episode;
  Move move = {Game::players == 2 ? -1 : 0, illegal | (illegal_ends ? terminated : 0u)};
  ++slot.stalls;
  if (is_legal) {
    Random chance(slot.key, slot.turns, Random::for_game);
    Outcome outcome = follow_rules(batch, game, slot.state, action, chance);
    move = {outcome.reward, outcome.over ? terminated : 0u};
    slot.legal = legal_in(slot.state);
    slot.stalls = 0;
  }
  slot.score += by_first_player ? move.reward : -move.reward;

  // A game that cannot move and does not end is broken; truncating it keeps every policy safe.
  u32 cut = slot.legal.any() ? 0u : truncated;
  cut |= slot.stalls >= max_stalls ? truncated : 0u;
  cut |= slot.turns >= batch.max_turns ? truncated | (GYMNASIUM ? at_limit : 0u) : 0u;
  static_assert(truncated == terminated << 1);
  move.events |= cut & ~((move.events & terminated) << 1);  // never both; GCC would not vectorise a bool here
  return move;
}

// The events that lead to a restart, or that the history counts.
constexpr u32 eventful = ended | illegal | (autoreset == Autoreset::next_step ? waited : 0u);

// Whether games that wait have nothing left to do in this launch.
constexpr bool may_stop_early =
    (autoreset == Autoreset::disabled || autoreset == Autoreset::quota) && !KEEPS_ACTIONS;

// Keeps an ended episode's score, and says whether the game has another to play.
inline bool fill_quota(const Batch& batch, u32 game, i32 score) {
  u64 place = u64(batch.quota.played[game]++) * batch.games + game;
  batch.quota.scores[place] = score;
  return place + batch.games < batch.quota.places;
}

// The rare part of a turn, for a move with events, is these two. Between them, the slot is the final
// position.
inline void end_if_over(Slot& slot, u32 events) {
  if (!(events & ended)) return;
  if (events & terminated || !slot.legal.any()) slot.legal = Legal::all();
  slot.waiting = 1;
}

inline bool restart_if_due(const Batch& batch, u32 game, Slot& slot, u32 events) {
  bool is_due = autoreset == Autoreset::same_step   ? events & ended
                : autoreset == Autoreset::next_step ? events & waited
                : autoreset == Autoreset::quota     ? events & ended && fill_quota(batch, game, slot.score)
                                                    : false;
  if (is_due) slot = start_episode(slot.key.of_next_episode());
  return is_due;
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
