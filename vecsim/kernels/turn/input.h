// The caller's actions, read in place.
#pragma once
#include "kernels/abi/batch.h"

// One integer for each game, which `Integers` reads by itself.
constexpr bool has_plain_input = is_discrete && views == 1;

inline float from_half(u32 bits) {
  u32 shifted = (bits & 0x7fff) << 13, special = (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
  u32 size = bits_as<u32>(bits_as<float>(shifted) * 0x1p112f);  // moves the exponent's bias from 15 to 127
  return bits_as<float>(size | special | bits >> 15 << 31);
}

// An integer beyond the range of the game's type becomes one that no action space holds.
template <class Value>
Value read_value(const Batch& batch, i64 offset) {
  Integers place = batch.input;
  place.data += offset;
  u64 bits = place.bits_at(0);
  u32 spare = 64 - 8 * place.width, kind = batch.layout.kind;
  i64 whole = kind == ActionLayout::as_signed ? i64(bits << spare) >> spare : smaller<u64>(bits, ~0ull >> 1);
  if constexpr (is_same<Value, float>) {
    if (kind == ActionLayout::as_float)
      return place.width == 4   ? bits_as<float>(u32(bits))
             : place.width == 2 ? from_half(bits)
                                : float(bits_as<double>(bits));
    return kind == ActionLayout::as_bfloat ? bits_as<float>(u32(bits << 16)) : float(whole);
  } else {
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
