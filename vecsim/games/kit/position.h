// What a header builds its `Position` from, for `positions` and `set_positions`; see docs/cpp-positions.md.
#pragma once
#include "games/kit/portable.h"

// Within a Position, names the members that users see.
#define POSITION_FIELDS(...)                                \
  static const char* field_names() { return #__VA_ARGS__; } \
  template <class Visit>                                    \
  void visit_fields(Visit visit) {                          \
    visit(__VA_ARGS__);                                     \
  }                                                         \
  static_assert(true)

namespace vecsim {

// Why a position is impossible, or null if it is not.
using Reason = const char*;

// A field that users may leave out.
template <class Value>
struct Optional {
  Value value;
  bool is_given;

  Optional() = default;
  Optional(const Value& value) : value(value), is_given(true) {}

  Value or_else(const Value& usual) const { return is_given ? value : usual; }
};

// A field that is a `str` in Python: at most `capacity` bytes of UTF-8, and then zeros.
template <int capacity>
struct alignas(4) Text {  // so that it is copied by words
  char bytes[capacity + 1];
};

template <class Board>
struct BoardPosition {
  Board boards;
  Optional<i8> players;
  POSITION_FIELDS(boards, players);
};

}  // namespace vecsim
