// What a learner keeps of one game: the afterstates that still wait for their update.
//
// `pull(afterstate, target)` makes one. All members of a team write the same, so they first finish reading.
#pragma once
#include "games/kit/policy.h"

// With no legal move, the worth is 0.
struct Choice {
  u32 move = Game::actions;
  float value = 0, worth = 0;  // of the afterstate, without and with the move's points
  Game::State afterstate{};

  void take_if_better(const Choice& other) {
    if (move == Game::actions || other.worth > worth) *this = other;
  }
};

// TD(0): an afterstate's target is the worth of the next move.
struct LastAfterstate {
  Game::State afterstate;
  i32 turn;  // that it led into; 0 before the first move

  template <class Team, class Pull>
  void extend(const Choice& choice, i32 turns, Pull pull) {
    const LastAfterstate before = *this;
    Team::wait();
    *this = {choice.afterstate, turns + 1};
    if (turns > 0 && turns == before.turn) pull(before.afterstate, choice.worth);
  }

  template <class Pull>
  void end(Pull pull) const {
    pull(afterstate, 0);
  }
};

// Delayed TD(lambda): the errors of the next few moves go into the target, so there is still just one update.
template <class Options>
struct Trail {
  static constexpr u32 length = 4;
  Game::State afterstates[length];  // by turn, in a ring
  float targets[length];            // the newest first, whose target is still its value
  i32 turn;
  u32 count;

  template <class Team, class Pull>
  void extend(const Choice& choice, i32 turns, Pull pull) {
    const Game::State oldest = afterstates[turns % length];
    const u32 waiting = turns > 0 && turns == turn ? count : 0;
    float moved[length], error = choice.worth - targets[0];
    UNROLL
    for (u32 age = 0; age < length; ++age, error *= Options::trace) moved[age] = targets[age] + error;
    Team::wait();
    UNROLL
    for (u32 age = 0; age < length; ++age) targets[age] = age ? moved[age - 1] : choice.value;
    afterstates[turns % length] = choice.afterstate;
    turn = turns + 1, count = smaller(waiting + 1, length);
    if (waiting == length) pull(oldest, moved[length - 1]);
  }

  template <class Pull>
  void end(Pull pull) const {
    float error = -targets[0];
    UNROLL_BY(1)
    for (u32 age = 0; age < count; ++age, error *= Options::trace)
      pull(afterstates[(turn - 1 - age) % length], targets[age] + error);
  }
};
