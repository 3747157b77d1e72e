// How a sink writes one game's part of a step. cuda/writer.h has the same members.
#pragma once
#include "kernels/outputs/rows.h"

struct Writer {
  static constexpr bool has_row = true;
  u64 game;

  // Its board or its mask.
  template <class Kind>
  void write_view(i8* array, const GameState& now) const {
    write_alone<Kind>(array, game, now);
  }

  // Its row of an array in which game 0 has row `first`. Item by item, so that a loop over games vectorises.
  template <class Item, class Value>
  void write(Item* array, u64 first, const Value& row) const {
    constexpr int count = sizeof(Value) / sizeof(Item);
    each_index<count>([&](int i) {
      Item item;
      copy_bytes(&item, reinterpret_cast<const char*>(&row) + i * sizeof(Item), sizeof(Item));
      array[(first + game) * count + i] = item;
    });
  }
};
