// An n-tuple network: a grid's value is a sum of weights, one per tuple of six cells and symmetry.
//
// Each stage of the game has a table of 16^6 weights for each tuple. Temporal coherence keeps two sums for
// each weight, which follow the stage's tables. All games share them, and write them without locks.
#pragma once
#include "policies/2048/kit/tiles.h"

// A hex digit per cell, counted row by row. Yeh's four tuples, and Matsuzaki's eight.
constexpr u32 cells_of_tuple(int tuples, int tuple) {
  constexpr u32 four[] = {0x012345, 0x456789, 0x012456, 0x45689a};
  constexpr u32 eight[] = {0x012456, 0x456789, 0x012345, 0x234569, 0x01259a, 0x345678, 0x134567, 0x01489a};
  return tuples == 4 ? four[tuple] : eight[tuple];
}

constexpr u32 table_size = 1 << 24;

// The weights that one grid selects, for the options of a policy. In a team, each member has a symmetry.
template <class Options, class Team>
class Reading {
 public:
  // Starts the cache misses, so that they overlap with each other and with those of other readings.
  void start(const Game::State& grid, Nibbles nibbles, float* parameters) {
    select(grid, nibbles, parameters);
    if constexpr (Team::on_gpu)  // a CPU would only copy the weights
      read([](const float* from) { return cached_load(from); });
    else
      each_weight([&](int t, int s) { vecsim::prefetch(tables_ + places_[t][s]); });
  }

  float value() const {
    return sum(
        [&](int t, int s) { return Team::on_gpu ? weights_[t][s] : cached_load(tables_ + places_[t][s]); });
  }

  // Moves the grid's value by the rate of the way to the target. With coherence each weight slows down as its
  // errors cancel out: by |their sum| / the sum of their sizes.
  static void pull(const Game::State& grid, float target, float* parameters) {
    Reading own;
    own.select(grid, Nibbles::of(grid), parameters);
    own.read([](const float* from) { return racing_load(from); });  // fresh, or it would undo others' updates
    float error = target - own.sum([&](int t, int s) { return own.weights_[t][s]; });
    if (Team::member() < symmetries) own.update(error);
  }

 private:
  static constexpr int tuples = Options::tuples, symmetries = 8,
                       own_symmetries = Team::size > 1 ? 1 : symmetries;
  static_assert(Team::size == 1 || Team::size >= symmetries);

  template <class Visit>
  static void each_weight(Visit visit) {
    VECSIM_ABREAST
    for (int s = 0; s < own_symmetries; ++s) {
      UNROLL
      for (int t = 0; t < tuples; ++t) visit(t, s);
    }
  }

  void select(Game::State grid, Nibbles nibbles, float* parameters) {
    if (Options::downgrade && reaches(grid, bit_width(Options::downgrade) - 1))
      nibbles = Nibbles::of(grid = downgraded(grid, Options::downgrade));
    int stage = Options::stages > 1 ? smaller(stage_of(grid, Options::stage_tile), Options::stages - 1) : 0;
    tables_ = parameters + stage * Options::stage_size;
    VECSIM_ABREAST
    for (int s = 0; s < own_symmetries; ++s) find(s, nibbles.turned(s + Team::member() % symmetries));
  }

  template <int tuple = 0>
  void find(int s, const Nibbles& grid) {
    constexpr u32 cells = cells_of_tuple(tuples, tuple);
    u32 place = tuple * table_size;
    UNROLL
    for (int digit = 0; digit < 6; ++digit) place |= grid.moved(cells >> 4 * (5 - digit) & 15, digit);
    places_[tuple][s] = place;
    if constexpr (tuple + 1 < tuples) find<tuple + 1>(s, grid);
  }

  template <class Load>
  void read(Load load) {
    each_weight([&](int t, int s) { weights_[t][s] = load(tables_ + places_[t][s]); });
  }

  // A team adds in the order that one thread does, so that both round alike.
  template <class Weight>
  static float sum(Weight weight) {
    float total = 0;
    UNROLL
    for (int member = 0; member < symmetries / own_symmetries; ++member) {
      each_weight([&](int t, int s) { total += weight(t, s); });
      total = Team::from(member, total);
    }
    return Options::optimism ? total + Options::optimism : total;
  }

  void update(float error) const {
    float change = Options::rate / (symmetries * tuples) * error;
    FloatPair *all_sums = reinterpret_cast<FloatPair*>(tables_ + tuples * table_size),
              sums[tuples][own_symmetries];
    if (Options::coherence)
      each_weight([&](int t, int s) {
        sums[t][s] = vecsim::racing_add(all_sums + places_[t][s], {error, magnitude(error)});
      });
    each_weight([&](int t, int s) {
      auto [errors, sizes] = Options::coherence ? sums[t][s] : FloatPair{};
      float coherence = sizes > 0 ? magnitude(errors) / sizes : 1;
      racing_store(tables_ + places_[t][s], weights_[t][s] + coherence * change);
    });
  }

  float* tables_;
  u32 places_[tuples][own_symmetries];
  float weights_[tuples][own_symmetries];
};
