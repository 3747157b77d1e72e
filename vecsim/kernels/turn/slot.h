// One game, as it lives in registers. The output arrays are copies, so writing to them harms no game.
#pragma once
#include "kernels/turn/parameters.h"
#if LINEUP
#include "kernels/turn/lineup.h"
#endif

enum class Autoreset { same_step, next_step, disabled };
constexpr Autoreset autoreset = Autoreset::AUTORESET;

struct Move {
  Reward reward;  // in a zero-sum game the mover's, or against an opponent the learner's
  u32 events;
};

#if HOST_OPPONENT
// A turn between the launches of exchange.h.
struct HeldTurn {
  enum : u32 { idle, in_turn, in_opening };
  u32 state;
  Move turn;
  u32 early_end;    // as the slot had it before
  u32 answers;      // of the opponent, in a row
  Actions actions;  // of the next move
#if LINEUP
  Key episode;
  u64 asked;  // a bit for each of the host's members that has been asked in that episode
#endif
};

struct Opponent : PolicyDefaults {
  using Memory = HeldTurn;
  static constexpr bool remembers = LINEUP;
};
#elif LINEUP
using Opponent = Compiled;
#elif OPPONENT
using Opponent = ::opponent::Policy;
#else
using Opponent = Policy;  // never asked
#endif

template <class Rule>
constexpr bool has_teamwork = __is_base_of(Teamwork, Rule);

// Unrolled, a loop over many players' masks would take minutes to compile for a GPU.
template <class Visit>
void each_mover(Visit visit) {
  if constexpr (movers > 8 || (simultaneous && Legal::size > 1024)) {
    UNROLL_BY(1)
    for (int player = 0; player < movers; ++player) visit(player);
  } else {
    for (int player = 0; player < movers; ++player) visit(player);
  }
}

// What the outputs show of a game.
struct GameState {
  State state;
  Legal legal;     // the mover's. A simultaneous game's are worked out when they are needed
  Reward score;    // in a zero-sum game player 0's, or the learner's
  i32 turns;       // against an opponent, the learner's
  u32 seat;        // the learner's, or else zero
  u32 allows_all;  // nobody is to move, so every mask is all true
  Game rules;

  u32 mover() const { return simultaneous ? seat : rules.mover(state); }

  // Whose board, mask and action stand at that place in the arrays.
  u32 viewer(int view) const { return views > 1 ? view : OPPONENT && observes_by_player ? seat : mover(); }

  void update_legal() {
    if (!simultaneous) call_legal(rules, state, 0, legal);
    allows_all = false;
  }

  void allow_all() { legal = Legal::all(), allows_all = true; }

  template <bool is_kept = !simultaneous>
  Either<is_kept, const Legal&, Legal> legal_for(int player) const {
    if constexpr (!is_kept) {
      Legal own = Legal::all();
      if (!allows_all) call_legal(rules, state, player, own);
      return own;
    } else {
      return legal;
    }
  }

  bool allows(int player, const Action& action) const {
    if (is_env && is_discrete) return u32(value_at(action, 0)) < Legal::size;
    return is_discrete ? legal_for(player).has(value_at(action, 0)) : is_in_space(action);
  }

  bool can_move() const {
    bool all_can = true;
    if constexpr (has_legal) each_mover([&](int player) { all_can &= legal_for(player).any(); });
    return all_can;
  }

  // The learner's part, or else player 0's.
  Score own(const Reward& rewards) const {
    Score result = value_at(rewards, 0);
    each_index<reward_count>([&](int player) {
      if (player == seat) result = value_at(rewards, player);
    });
    return result;
  }
};

struct Slot : GameState {
  Key key;
  u32 stalls;   // illegal actions in a row; or while it waits, the events that ended the episode
  u32 waiting;  // 1 from the end of an episode until the restart

  // These are zero without an opponent or openings.
  i32 replies;
  u32 early_end;  // the events, if the episode ended before the learner's first move; that turn will report
                  // it

#if TRACE
  u32 trace;  // a hash of the episode's actions

  template <class Value>
  static u32 folded(Value value) {
    u64 bits = bits_as<Either<sizeof value == 8, u64, u32>>(value);
    return bits ^ bits >> 32;
  }

  void begin_trace() { trace = 1; }
  void add_to_trace(const Actions& actions) {
    each_mover([&](int player) {
      each_index<ActionShape::size>(
          [&](int i) { trace = trace * 0x9e3779b1 + folded(value_at(actions.values[player], i)); });
    });
  }
#else
  void begin_trace() {}
  void add_to_trace(const Actions&) {}
#endif

  // No turn of the episode has this stream.
  void rekey(Key own, bool all = true) {
    Random chance(own, ~0u, Random::for_game);
    call_rekey(rules, state, chance, all);
  }

  i32 moves() const { return turns + replies; }

  // A game whose rules have raised an exception waits for a reset.
  bool is_stopped() const { return may_raise && stalls == ErrorFlag::stopped >> 25; }

  bool stop_if_failed() {
    if (!fault_of(rules)) return false;
    stalls = ErrorFlag::stopped >> 25, waiting = 1;
    allow_all();
    return true;
  }
};

// Such a game lives in memory, where copies of it are dear.
constexpr bool has_large_state = sizeof(State) > 1024, has_large_mask = Legal::size > 1024;

// So does one whose arrays are indexed at run time, which is the usual reason to play alone.
constexpr bool lives_in_memory = Declarations::plays_alone && sizeof(State) > 32;
