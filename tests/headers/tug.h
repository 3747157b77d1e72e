// Players pull on a rope, and each gains what it moves their way. Box actions, at once or in turns.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

struct Game : GeneralGame {
  OPTION(int, at_once, 1, 0, 1);
  MEASURES(place);

  static constexpr int players = 2, max_turns = 6;
  static constexpr bool simultaneous = at_once;

  struct State {
    float place;
    i32 moves;
  };

  using Board = Discrete<2>;  // whether the player is ahead
  using Action = Tensor<float, 1>;
  using Rewards = Tensor<float, players>;

  static constexpr Bounds action_bounds(int) { return {-1, 1}; }
  static int mover(const State& state) { return state.moves % players; }
  static State reset(Random& random) { return {uniform(random, -0.5f, 0.5f), 0}; }

  static Result<Rewards> shift(State& state, float way) {
    state.place += way, ++state.moves;
    return {{way, -way}, math::abs(state.place) > 1.5f};
  }

  static Result<Rewards> step(State& state, const Action& pull, Random&) {
    return shift(state, mover(state) ? -pull[0] : pull[0]);
  }

  static Result<Rewards> step(State& state, const Tensor<Action, players>& pulls, Random&) {
    return shift(state, pulls[0][0] - pulls[1][0]);
  }

  static Board observe(const State& state, int player) { return {(state.place > 0) != player}; }
  static Tensor<float, 1> measure(const State& state) { return {state.place}; }
};
