// Questions about types, for which NVRTC has no library.
#pragma once
#include "games/kit/portable.h"

// Stands for a value, inside `decltype`.
template <class T>
T& some();

template <class A, class B>
constexpr bool is_same = false;
template <class A>
constexpr bool is_same<A, A> = true;

template <class T>
constexpr u64 bytes_of = __is_empty(T) ? 0 : sizeof(T);
