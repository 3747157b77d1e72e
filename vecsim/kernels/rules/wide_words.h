// Finds the numbers of 64 bits in a struct. GCC keeps one in a register, and so can vectorise the loop around
// it, only if it is never moved in halves. A wrong answer would cost speed alone.
#pragma once
#include "kernels/rules/traits.h"

#if defined(__clang__) || defined(__CUDACC__)

template <class Value>
constexpr u64 wide_words = 0;

#else

// It converts to any type. A list of them that initialises an aggregate is thus told each member's type in
// turn, or each element's of an array.
struct MemberProbe {
  u64 &found, &offset;

  template <class Member, class = decltype(Member())>
  constexpr operator Member() const;
};

template <class Value, class... Probes>
constexpr auto probe_members(int, MemberProbe probe, Probes... earlier)
    -> decltype(void(Value{earlier..., probe})) {
  probe_members<Value>(0, probe, earlier..., probe);
}
template <class Value, class... Probes>
constexpr void probe_members(long, MemberProbe, Probes... all) {
  void(Value{all...});
}

template <class Value>
constexpr u64 find_wide_words() {
  u64 found = is_one_of<Value, double, i64, u64>, offset = 0;
  if constexpr (__is_aggregate(Value) && alignof(Value) == 8 && sizeof(Value) <= 256)
    probe_members<Value>(0, {found, offset});
  return found;
}

template <class Member, class>
constexpr MemberProbe::operator Member() const {
  offset += -offset % alignof(Member);
  found |= find_wide_words<Member>() << offset / 4 % 64;
  offset += bytes_of<Member>;
  return Member();
}

// Bit w is set if such a number begins at word w. A type that cannot be made while compiling shows none.
template <class Value, bool = true>
constexpr u64 wide_words = 0;
template <class Value>
constexpr u64 wide_words<Value, (find_wide_words<Value>(), true)> = find_wide_words<Value>();

#endif
