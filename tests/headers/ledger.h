// An account in doubles, which is paid a deposit and then charged a fee on each move. Its parameters and its
// state hold numbers that 32 bits could not.
#pragma once
#include "games/kit/general.h"
using namespace vecsim;

template <int seats>
struct Payment {
  using Type = Tensor<double, seats>;
  static Type of(double gain) { return {gain, gain / 3}; }
};

template <>
struct Payment<1> {
  using Type = double;
  static Type of(double gain) { return gain; }
};

struct Game : GeneralGame {
  OPTION(int, seats, 1, 1, 2);
  PARAMETER(double, deposit, 1e6);
  PARAMETER(i64, serial, 0x20000000000001);
  TABLE(double, fees, 0.01, 0.07);  // for each action
  TABLE(i64, steps, 1, 0x100000000);
  PARAMETER(i32, term, 20);  // in moves
  MEASURES(balance);

  static constexpr int players = seats, actions = 2;

  struct State {
    i32 moves;
    double balance;
    i64 serial;
  };

  using Board = Tensor<i32, 2>;

  static int mover(const State& state) { return state.moves % players; }

  void reset(State& state, Random&) const { state.serial = serial; }

  Result<Payment<seats>::Type> step(State& state, u32 action, Random&) const {
    double gain = state.moves++ ? -fees[action] : deposit;
    state.balance += gain, state.serial += steps[action];
    return {Payment<seats>::of(gain), state.moves >= term};
  }

  static Board observe(const State& state, int = 0) { return {i32(state.serial >> 32), i32(state.serial)}; }
  static Tensor<double, 1> measure(const State& state) { return {state.balance}; }
};
