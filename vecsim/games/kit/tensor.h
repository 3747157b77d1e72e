// The values that a general game observes, acts with, is rewarded with and is given as parameters.
#pragma once
#include "games/kit/audit.h"

namespace vecsim {

// Under `check_game`, an index knows the line that it stands on.
#ifdef VECSIM_AUDIT
struct Index {
  i32 value;
  VecsimCaller caller;

  constexpr Index(i32 value, VecsimCaller caller = {}) : value(value), caller(caller) {}
};
constexpr i32 checked(Index index, i32 extent) {
  if (u32(index.value) >= u32(extent)) index.caller.expect(false, "index", index.value, true);
  return index.value;
}
#else
using Index = i32;
constexpr i32 checked(Index index, i32) { return index; }
#endif

template <int>
using IndexFor = Index;

// An array of a fixed shape, in row-major order. `tensor(row, column)` takes an index for each dimension, and
// `tensor[i]` counts through all values.
template <class Value, int... Extents>
struct Tensor {
  static constexpr int size = (Extents * ...);
  Value values[size];

  constexpr Value& operator[](Index i) { return values[checked(i, size)]; }
  constexpr const Value& operator[](Index i) const { return values[checked(i, size)]; }
  constexpr Value& operator()(IndexFor<Extents>... indices) { return values[place(indices...)]; }
  constexpr const Value& operator()(IndexFor<Extents>... indices) const { return values[place(indices...)]; }

 private:
  static constexpr i32 place(IndexFor<Extents>... indices) {
    i32 result = 0;
    ((result = result * Extents + checked(indices, Extents)), ...);
    return result;
  }
};

// An observation that is one of `count` numbers, from 0.
template <int count>
struct Discrete {
  i32 value;
};

// A parameter whose length is not compiled in. An index outside it gives the nearest row, since the table may
// have shrunk under a running game.
template <class Row>
struct Table {
  const Row* rows;
  i32 length;

  const Row& operator[](i32 i) const { return rows[smaller(larger(i, 0), length - 1)]; }
};

// Of one value of an observation or action. Both ends are included.
struct Bounds {
  double low, high;
  bool is_whole;  // of an action's double, which then stands for an integer

  template <class Low, class High>
  constexpr Bounds(Low low, High high, bool is_whole = false) : low(low), high(high), is_whole(is_whole) {}
};

// What `step` returns. A reward is an i32, a float or a double, or a Tensor of them with one for each player.
template <class Reward>
struct Result {
  Reward reward;
  bool over;  // the rules end the episode
};

#ifdef __clang__
// With a destructor it is returned through memory. In two registers, the results of several `return`s would
// meet as one value, which keeps Clang from vectorising the loop over games.
template <>
struct Result<double> {
  double reward;
  bool over;

  ~Result() {}
};
#endif

// The defaults of what only a general game declares. Other games may use these names for anything.
struct General {
  struct Missing {};

  using Action = u32;
  static constexpr bool simultaneous = false;
  static constexpr float illegal_penalty = 1;  // for whoever plays one, among several players
  static constexpr bool plays_alone = false;   // a CPU would gain nothing from playing these games abreast
  static constexpr Missing legal{}, draw{};
};

}  // namespace vecsim
