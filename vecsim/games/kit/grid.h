// Bitboards: sets of the cells of a rectangle, where cell = row * width + column and row 0 is the top.
// Rows follow each other with no gap, also across words. With a width of 3:
//    0 1 2
//    3 4 5      words[0]:  | ... 8 7 6 | 5 4 3 | 2 1 0 |
//    6 7 8
#pragma once
#include "games/kit/cells.h"
#include "games/kit/speculation.h"

template <int height, int width>
struct Grid {
  using Set = Bits<height * width>;

  template <int r>
  static Set row() {
    constexpr Set cells = Set::where([](int cell) { return cell / width == r; });
    return cells;
  }

  template <int first, int last = first>
  static Set columns() {
    constexpr Set cells = Set::where([](int cell) { return first <= cell % width && cell % width <= last; });
    return cells;
  }

  // Each cell goes so far down and right. Those that leave the grid are dropped.
  template <int down, int right>
  static Set moved(Set cells) {
    return cells.template shifted<down * width + right>() & columns<right, width - 1 + right>();
  }

  // The cells that share a side with one of these.
  static Set beside(Set cells) {
    return moved<-1, 0>(cells) | moved<1, 0>(cells) | moved<0, -1>(cells) | moved<0, 1>(cells);
  }

  // These cells, and those that share a side or a corner with one.
  static Set around(Set cells) {
    cells |= moved<0, -1>(cells) | moved<0, 1>(cells);
    return cells | moved<-1, 0>(cells) | moved<1, 0>(cells);
  }

  // The seeds, and all of `within` that repeated steps of `spread` reach from them.
  template <class Spread>
  static Set flood(Set seeds, Set within, Spread spread) {
    for (Set fresh = seeds; fresh.any(); seeds |= fresh) fresh = (spread(fresh) & within) - seeds;
    return seeds;
  }

  // While speculating, it makes just so many steps.
  template <int steps, class Spread>
  static Set flood(Set seeds, Set within, Spread spread, vecsim::Speculation* speculation) {
    if (!speculation) return flood(seeds, within, spread);
    UNROLL
    for (int step = 0; step < steps; ++step) seeds |= spread(seeds) & within;
    speculation->failed |= ((spread(seeds) & within) - seeds).any();
    return seeds;
  }

  static Set flood(Set seeds, Set within) {
    return flood(seeds, within, [](Set cells) { return beside(cells); });
  }

  // Whether that many of the cells stand in a row, a column or a diagonal.
  template <int length>
  static bool has_line(Set cells) {
    Set across = cells, down = cells, falling = cells, rising = cells;
    UNROLL
    for (int i = 1; i < length; ++i) {
      across = cells & moved<0, 1>(across), down = cells & moved<1, 0>(down);
      falling = cells & moved<1, 1>(falling), rising = cells & moved<1, -1>(rising);
    }
    return (across | down | falling | rising).any();
  }
};
