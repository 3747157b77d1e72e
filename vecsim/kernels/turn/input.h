// The caller's actions, read in place.
#pragma once
#include "kernels/abi/batch.h"

// One integer for each game, which `Integers` reads by itself.
constexpr bool has_plain_input = is_discrete && views == 1 && Extras::first_action == 0;

// An integer beyond the range of the game's type becomes one that no action space holds.
template <class Value>
Value read_value(const Batch& batch, i64 offset) {
  Integers place = batch.input;
  place.data += offset;
  u64 bits = place.bits_at(0);
  if constexpr (is_one_of<Value, float, double>) {
    return float_of<Value>(bits, place.width, batch.layout.kind);
  } else {
    i64 whole = u64(whole_of(bits, place.width, batch.layout.kind)) - Extras::first_action;
    return whole == i32(whole) ? i32(whole) : largest_i32;
  }
}

inline Choices read_choices(const Batch& batch, u32 game) {
  Choices choices;
  if constexpr (has_plain_input) {
    value_at(choices.values[0], 0) = batch.input.action_of(batch.input.bits_at(game));
    return choices;
  }
  each_index<views * ActionShape::size>([&](int i) {
    int view = i / ActionShape::size, value = i % ActionShape::size, rest = value;
    i64 offset = game * batch.input.stride + view * batch.layout.player_stride;
    UNROLL
    for (int axis = ActionShape::rank - 1; axis >= 0; --axis) {
      offset += rest % ActionShape::extent(axis) * batch.layout.strides[axis];
      rest /= ActionShape::extent(axis);
    }
    value_at(choices.values[view], value) = read_value<ActionShape::Value>(batch, offset);
  });
  return choices;
}
