// Legal actions in a form of the game's own, for few among very many; see docs/headers.md.
#pragma once
#include "games/kit/bits.h"

namespace vecsim {

// The base of such a set, which has `any`, `count`, `nth`, `has` and `each`.
struct ActionSet {};

namespace engine {

// Adds what the engine also needs of a mask: that it may be all true, and that it converts to bits.
template <class Set, int N>
struct OwnLegal {
  static constexpr int size = N;
  Set set;
  bool is_all;

  static OwnLegal all() { return {{}, true}; }

  bool any() const { return is_all | set.any(); }
  bool has(u32 action) const { return action < N && (is_all || set.has(action)); }
  u32 count() const { return is_all ? N : set.count(); }
  u32 nth(u32 rank) const { return is_all ? rank : set.nth(rank); }

  template <class Visit>
  void each(Visit visit) const {
    if (!is_all) return set.each(visit);
    UNROLL_BY(1)
    for (u32 action = 0; action < N; ++action) visit(action);
  }

  operator Bits<N>() const {
    Bits<N> bits{};
    each([&](u32 action) { bits.add(action); });
    return bits;
  }
};

}  // namespace engine
}  // namespace vecsim
