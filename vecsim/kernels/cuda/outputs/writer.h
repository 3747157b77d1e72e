// How a sink writes a warp's part of a step, as cpu/writer.h does a game's. All lanes make each call.
#pragma once
#include "kernels/cuda/outputs/write.h"

struct Writer {
  u32 game;
  bool has_row;

  template <class Kind>
  void write_view(i8* array, const GameState& now) const {
    warp_write<Kind>(array, game, now, has_row);
  }

  template <class Item, class Value>
  void write(Item* array, u64 first, const Value& row) const {
    constexpr int count = sizeof(Value) / sizeof(Item);
    array += first * count;
    if constexpr (count > 1 && sizeof(Item) == 4 && sizeof(Value) <= smaller(written_bytes, 256)) {
      Cells<sizeof(Value)> packed;
      each_index<count>([&](int i) { packed.words[i] = item_of<u32>(row, i); });
      warp_write_packed(reinterpret_cast<i8*>(array), game, packed, has_row);
    } else if (has_row) {
      each_index<count>([&](int i) { array[u64(game) * count + i] = item_of<Item>(row, i); });
    }
  }

 private:
  template <class Item, class Value>
  static Item item_of(const Value& row, int i) {
    Item item;
    copy_bytes(&item, reinterpret_cast<const char*>(&row) + i * sizeof(Item), sizeof(Item));
    return item;
  }
};
