// With LINEUP, the seats have opponents of their own, its members. The compiled ones come first, and then any
// that the host calls. In place of parameters, the batch's opponent has a table of the members' buffers.
#pragma once
#include "kernels/turn/parameters.h"

template <class Own>
struct Member {
  using Rule = Own;
  u32 number;
};

template <class... Each>
struct Lineup : PolicyDefaults {
  static constexpr u32 count = sizeof...(Each);
  static constexpr u64 parameter_count = (0 + ... + Each::parameter_count), effort = (0 + ... + Each::effort);
  static constexpr bool always_legal = (Each::always_legal && ...), remembers = false;

  template <class Visit>
  static void each(Visit visit) {
    [[maybe_unused]] u32 number = 0;
    (visit(Member<Each>{number++}), ...);
  }
};

// Defines `Compiled`, a Lineup; `host_members`; and `member_at(place)`, for each of the `listed` places.
#include "generated/lineup.h"

// A list has a place for every seat, or else goes round the table from the seat after the learner's.
inline u32 member_for(u32 player, u32 seat) {
  return member_at(listed == players ? player : (player + players - seat - 1) % players);
}

inline const PolicyBuffers& buffers_of(const Batch& batch, u32 member) {
  return reinterpret_cast<const PolicyBuffers*>(batch.opponent.parameters)[member];
}
