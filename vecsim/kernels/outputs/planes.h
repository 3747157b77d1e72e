// A game's planes: those that it declares, or else one for each value of its board.
#pragma once
#include "kernels/turn/slot.h"

constexpr int most_cell_values = 64,
              most_plane_values = 1 << 17;  // engine/build/observation.py states them too

template <class Rules, class = void>
constexpr bool has_movers_planes = false;
template <class Rules>
constexpr bool has_movers_planes<Rules, decltype(void(some<Rules>().planes(some<State>())))> = true;
template <class Rules, class = void>
constexpr bool has_players_planes = false;
template <class Rules>
constexpr bool has_players_planes<Rules, decltype(void(some<Rules>().planes(some<State>(), 0)))> = true;

constexpr bool declares_planes = WANTS_PLANES && (has_movers_planes<Game> || has_players_planes<Game>);

// Over all of a board's cells.
template <class Rules>
constexpr Bounds range_of_cells() {
#ifdef CELL_RANGE  // a game in Python keeps its bounds out of its header
  return {CELL_RANGE};
#else
  return Either<sizeof(Rules) != 0, Front, void>::cell_range();
#endif
}

// False also where the bounds are no constants.
template <class Rules, class = char>
constexpr bool has_few_values = false;
template <class Rules>
constexpr bool has_few_values<
    Rules,
    Either<(range_of_cells<Rules>().high - range_of_cells<Rules>().low < most_cell_values), char, void>> =
    true;

// A plane for each value but 0, and then the binary digits of the viewer's number.
template <class Rules>
struct DefaultPlanes {
  static constexpr Bounds range = range_of_cells<Rules>();
  static constexpr i32 low = i32(range.low) + (i32(range.low) < range.low);
  static constexpr i32 high = i32(range.high) - (i32(range.high) > range.high);
  static constexpr int values = high - low + (low > 0 || high < 0), cells = BoardShape::size;
  static constexpr int digits =
      (players > 1) + (players > 2) + (players > 4) + (players > 8) + (players > 16) + (players > 32);
  static constexpr int unrolled = values * cells <= 2048 ? 2048 : 1;
  using Set = Bits<cells>;

  static constexpr i32 value_of(int plane) {
    if (players == 2 && low == -high) return plane < high ? plane + 1 : high - 1 - plane;
    return low + plane + (low <= 0 && low + plane >= 0);
  }

  // The cells that hold the value. Bytes are compared four at a time.
  static Set where(const Board& board, i32 value) {
    using Value = BoardShape::Value;
    Set found{};
    if constexpr (sizeof(Value) == 1) {
      Cells<cells> packed{};
      copy_bytes(packed.words, &board, cells);
      each_index<packed.word_count, 128>([&](int w) {
        u32 differences = packed.words[w] ^ u8(value) * 0x01010101u;
        u32 matches = ~(((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences) & 0x80808080;
        found.words[w / 8] |= matches * 0x00204081 >> 28 << w % 8 * 4;
      });
    } else {
      each_index<cells, 128>([&](int i) {
        found.words[i / 32] |= u32(reinterpret_cast<const Value*>(&board)[i] == value) << i % 32;
      });
    }
    return found;
  }

  static auto of(const Board& board, int player) {
    Planes<values + digits, BoardShape::extent(0), BoardShape::extent(1)> planes;
    each_index<values, unrolled>([&](int plane) { planes.sets[plane] = where(board, value_of(plane)); });
    each_index<digits>(
        [&](int digit) { planes.sets[values + digit] = Set::all().only_if(player >> digit & 1); });
    return planes;
  }
};

template <class Rules = Game>
constexpr bool finds_default_planes() {
  if constexpr (WANTS_PLANES && !declares_planes && BoardShape::rank == 2 &&
                !is_same<BoardShape::Value, float> && board_bytes <= 16384) {
    if constexpr (has_few_values<Rules>) {
      int count = DefaultPlanes<Rules>::values + DefaultPlanes<Rules>::digits;
      return DefaultPlanes<Rules>::values > 0 && count * BoardShape::size <= most_plane_values;
    }
  }
  return false;
}

// If the game has none, the facts say so, and Python gives the reason.
constexpr bool has_default_planes = finds_default_planes(),
               shows_planes = declares_planes || has_default_planes;

template <class Rules>
auto call_planes(const Rules& rules, const State& state, int player) {
  if constexpr (has_default_planes) {
    Board board;
    if constexpr (draws) board = {};
    call_observe(rules, state, player, board);
    return DefaultPlanes<Rules>::of(board, player);
  } else if constexpr (!declares_planes) {
    return Planes<1, 1, 1>{};
  } else if constexpr (has_players_planes<Rules>) {
    // Otherwise the mover is not known to be a player once the episode is over.
    return rules.planes(state, observes_by_player ? player : player & (players - 1));
  } else {
    static_assert(!observes_by_player || players == 1 || !sizeof(Rules),
                  "with several players, a general game declares `planes(const State&, int player)`");
    return rules.planes(state);
  }
}

template <class Returned>
struct ShapeOfPlanes : Shape<bool, 1, 1, 1> {
  static_assert(!sizeof(Returned), "`planes` returns a vecsim::Planes<count, height, width>");
};
template <int count, int height, int width>
struct ShapeOfPlanes<Planes<count, height, width>> : Shape<bool, count, height, width> {};

using GamePlanes = decltype(call_planes(some<Game>(), some<State>(), 0));
using PlanesShape = ShapeOfPlanes<GamePlanes>;
static_assert(PlanesShape::size <= most_plane_values, "a game's planes have at most 131,072 values in all");

using PlaneBits = Bits<PlanesShape::size>;

// End to end. Stray bits of one plane must not show in the next.
template <int count, int height, int width>
PlaneBits flattened(const Planes<count, height, width>& planes) {
  constexpr int cells = height * width, words = Bits<cells>::word_count;
  PlaneBits flat{};
  each_index<count * words, 256>([&](int i) {
    int plane = i / words, w = i % words, start = plane * cells + 32 * w, shift = start % 32;
    u32 word = planes.sets[plane].words[w] & (w == words - 1 ? ~0u >> -cells % 32u : ~0u);
    flat.words[start / 32] |= word << shift;
    if (shift && start / 32 + 1 < PlaneBits::word_count) flat.words[start / 32 + 1] |= word >> (32 - shift);
  });
  return flat;
}
