// A game extends one of two bases. Each has a front here, with the same members, and nothing else asks which.
#pragma once
#include "kernels/rules/shapes.h"

namespace vecsim::engine {

// This is for `GameDefaults`: a board of cells, integer rewards, static functions, and one player or two.
template <class Rules>
struct BoardGameFront {
  static_assert(Rules::players <= 2, "a game for more than two players extends vecsim::GeneralGame");
  static_assert(-128 <= Rules::lowest_cell && Rules::lowest_cell <= Rules::highest_cell &&
                    Rules::highest_cell <= 127,
                "lowest_cell and highest_cell must be in order, from -128 to 127");

  using Declarations = General;  // It may use those names for anything.
  template <class Returned>
  using StepResult = Outcome;

  // The state says whose view `observe` gives, and `hand_over` changes that.
  static constexpr bool observes_by_player = false;
  static constexpr bool has_legal = true, may_fill = false, has_members = false;

  static constexpr Bounds board_bounds(int) { return cell_range(); }
  static constexpr Bounds cell_range() { return {Rules::lowest_cell, Rules::highest_cell}; }
  static constexpr Bounds cell_limits() { return cell_range(); }  // A position must keep within these.
};

// A wrong signature must be an error, so these ask only whether the name is the default's.
template <class Rules, class = const General::Missing>
constexpr bool declares_legal = true;
template <class Rules>
constexpr bool declares_legal<Rules, decltype(Rules::legal)> = false;
template <class Rules, class = const General::Missing>
constexpr bool declares_draw = true;
template <class Rules>
constexpr bool declares_draw<Rules, decltype(Rules::draw)> = false;

// This is for `GeneralGame`, which every game in Python extends too.
template <class Rules>
struct GeneralFront {
  using Declarations = Rules;
  template <class Returned>
  using StepResult = Returned;

  static constexpr bool observes_by_player = true;
  // With `may_fill`, `reset` and `legal` may write into an argument.
  static constexpr bool has_legal = declares_legal<Rules>, may_fill = true, has_members = !__is_empty(Rules);

  static constexpr Bounds board_bounds(int value) {
    constexpr int count = discrete_count<typename Rules::Board>;
    return count ? Bounds{0, count - 1} : Rules::board_bounds(value);
  }

  static constexpr Bounds cell_range() {
    using Board = ShapeOf<typename Rules::Board>;
    if (is_same<typename Board::Value, bool>) return {0, 1};
    Bounds all = board_bounds(0);
    for (int i = 1; i < Board::size; ++i) {
      Bounds own = board_bounds(i);
      all = {smaller(all.low, own.low), larger(all.high, own.high)};
    }
    double count = 1ull << 8 * sizeof(typename Board::Value);
    double least = is_same<typename Board::Value, u8> ? 0 : -count / 2;
    return {larger(all.low, least), smaller(all.high, least + count - 1)};
  }

  static constexpr Bounds cell_limits() { return {1, 0}; }  // There are none, as its bounds only describe.
};

using Front = Either<__is_base_of(General, Game), GeneralFront<Game>, BoardGameFront<Game>>;

}  // namespace vecsim::engine
