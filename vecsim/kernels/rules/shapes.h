// The types and extents of a game's boards, actions and rewards.
#pragma once
#include "games/kit/game.h"
#include "games/kit/tensor.h"
#include "kernels/rules/traits.h"

namespace vecsim::engine {

// An array's type and extents. A plain number has no extents.
template <class Type, int... Extents>
struct Shape {
  using Value = Type;
  static constexpr int rank = sizeof...(Extents);
  static constexpr i64 size = (i64(1) * ... * Extents), bytes = size * sizeof(Value);

  static constexpr int extent(int axis) {
    int extents[] = {Extents..., 0};
    return extents[smaller(axis, rank)];
  }
};

template <class Value, int... Extents>
Shape<Value, Extents...> shape_of(const Tensor<Value, Extents...>*);
template <int... Extents>
Shape<i8, Extents...> shape_of(const Cells<Extents...>*);
template <int count>
Shape<i32> shape_of(const Discrete<count>*);
template <class Number, class = Either<__is_class(Number), Number&, Number>*>
Shape<Number> shape_of(const Number*);
template <class Array>
using ShapeOf = decltype(shape_of(&some<Array>()));

// Value i of a Tensor, or a plain number itself.
template <class Array>
auto& value_at(Array& array, int i) {
  if constexpr (__is_class(Array))
    return array.values[i];
  else
    return array;
}

constexpr int max_rank = 4;

template <class>
constexpr bool is_cells = false;
template <int... Extents>
constexpr bool is_cells<Cells<Extents...>> = true;

template <class>
constexpr int discrete_count = 0;
template <int count>
constexpr int discrete_count<Discrete<count>> = count;

}  // namespace vecsim::engine
