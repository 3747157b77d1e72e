// The choices that a slow policy has made ahead of a step. think.h makes them, and the step looks them up.
#pragma once
#include "kernels/turn/slot.h"

// A network is told of the episode only so that it knows when to forget.
template <class Rule, class... Team>
auto call_choose(Key episode, const Position& position, Random& random, float* parameters,
                 typename Rule::Memory& memory, Team... team) {
  if constexpr (is_network<Rule>) {
    bool begins;
    return Rule::choose(position, random, parameters, Rule::recall(memory, position.player, episode, begins));
  } else {
    return Rule::choose(position, random, parameters, memory, team...);
  }
}

// One choice of such a policy may take longer than a launch should. It must not depend on earlier choices.
template <class Rule>
constexpr bool is_slow = Rule::effort >= 500 && is_discrete && !simultaneous && !has_teamwork<Rule> &&
                         (!Rule::remembers || __is_empty(typename Rule::Memory));

#if LINEUP
template <class... Each>
constexpr bool is_slow<Lineup<Each...>> =
    (is_slow<Each> || ...) && ((!Each::remembers || __is_empty(typename Each::Memory)) && ...);
#endif

constexpr bool has_decisions = is_slow<Policy> || is_slow<Opponent>;

// Each game has these, and they start as zeros. The step itself makes any choices that they have no room for.
struct Decisions {
  static constexpr u32 capacity = 16;

  struct Decision {
    Key key;
    i32 moves;
    u32 action;
  } made[capacity];
  u32 count;

  u32 is_done;    // The dry run has come to its end.
  u32 is_paused;  // It has been cut short in this launch.
  u32 progress;   // The policy keeps this of a choice that it has paused, and `random` is its stream.
  Random random;
  u64 deadline;

  const Decision* find(const Slot& slot) const {
    for (const Decision* each = made; each < made + count; ++each)
      if (each->moves == slot.moves() && each->key.low == slot.key.low && each->key.high == slot.key.high)
        return each;
    return nullptr;
  }
};

#if DRY_RUN

#ifdef __CUDACC__
#define OUT_OF_LINE __noinline__

inline u64 nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
#else
#define OUT_OF_LINE __attribute__((noinline, flatten))
#endif

template <class Rule, class = void>
constexpr bool can_pause = false;
template <class Rule>
constexpr bool can_pause<Rule, decltype(void(Rule::can_pause))> = Rule::can_pause;

// Goes on with a choice, and notes it unless it has to pause. There is one copy, since a search is much code.
template <class Rule>
OUT_OF_LINE u32 decide(Decisions& own, Key key, const Position& position, Random random, float* parameters,
                       typename Rule::Memory& memory) {
  own.is_done = own.count == Decisions::capacity;
  if (own.is_done) return own.is_paused = true, 0;
  u32 action, progress = own.progress;
  if constexpr (can_pause<Rule>) {
    if (progress) random = own.random;
    action = Rule::choose(position, random, parameters, memory, progress,
                          [deadline = own.deadline] { return nanoseconds() >= deadline; });
    own.progress = progress, own.random = random;
  } else {
    action = call_choose<Rule>(key, position, random, parameters, memory);
  }
  own.is_paused = progress != 0;
  if (!own.is_paused) own.made[own.count++] = {key, position.turns, action};
  return action;
}

#endif
