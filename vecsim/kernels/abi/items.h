// The element type of each thing that an array can hold. `Spec.items` has the same in Python.
#pragma once

namespace item {
using board = i8;  // as bytes
using mask = i8;
using info = i8;
using action = Either<is_discrete, i16, ActionShape::Value>;
using player = i8;
using score = Either<is_same<Score, double>, float, Score>;
using exact_score = Score;
using reward = float;
using count = i32;
using flag = bool;
using view_flag = bool;
using view_measure = float;
using choice = ActionShape::Value;
}  // namespace item

// How many players' boards, masks and actions, and how many rewards, the arrays hold of each game.
constexpr int views = OPPONENT ? 1 : movers, shown_rewards = OPPONENT ? 1 : reward_count;

using Choices = Tensor<Action, views>;  // what a step is given for one game

// The kernels count Discrete actions from 0, and the arrays from their space's start.
inline Choices as_shown(Choices choices) {
  if constexpr (Extras::first_action != 0)
    each_index<views>([&](int view) { value_at(choices.values[view], 0) += Extras::first_action; });
  return choices;
}

// The history's columns, beside the usual ones: the game's measures, and then the other players' scores.
constexpr int own_measures = MEASURE_COUNT, measure_count = own_measures + shown_rewards - 1;
static_assert(own_measures <= MAX_MEASURES, "a game has at most 16 measures");

template <class Rules, class = Tensor<double, larger(own_measures, 1)>>
constexpr bool measures_in_doubles = false;
template <class Rules>
constexpr bool measures_in_doubles<Rules, decltype(some<Rules>().measure(some<State>()))> = true;

using Measure = Either<measures_in_doubles<Game>, double, float>;
