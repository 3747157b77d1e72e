// Questions about types, for which NVRTC has no library.
#pragma once
#include "games/kit/portable.h"

namespace vecsim::engine {

// Stands for a value, inside `decltype`.
template <class Type>
Type& some();

template <class One, class Other>
constexpr bool is_same = false;
template <class One>
constexpr bool is_same<One, One> = true;

template <class Type, class... Others>
constexpr bool is_one_of = (is_same<Type, Others> || ...);

template <bool condition, class Then, class Else>
struct Condition {
  using Type = Then;
};
template <class Then, class Else>
struct Condition<false, Then, Else> {
  using Type = Else;
};
template <bool condition, class Then, class Else>
using Either = typename Condition<condition, Then, Else>::Type;

template <class Type>
constexpr u64 bytes_of = __is_empty(Type) ? 0 : sizeof(Type);

template <class To, class From>
To bits_as(From from) {
  To to;
  copy_bytes(&to, &from, sizeof to);
  return to;
}

// Where `new (Spot{address}) Type` builds its object.
struct Spot {
  void* address;
};

}  // namespace vecsim::engine

inline void* operator new(decltype(sizeof 0), vecsim::engine::Spot spot) { return spot.address; }
