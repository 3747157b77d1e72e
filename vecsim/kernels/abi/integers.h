// A caller's one-dimensional array of integers, read in place.
#pragma once
#include "games/kit/portable.h"

struct Integers {
  char* data;
  i64 stride;   // in bytes
  u32 width;    // likewise
  u32 largest;  // of the type's values, or of i32's

  template <class T>
  T& at(u32 i) const {
    return *reinterpret_cast<T*>(data + i * stride);
  }

  // Reading is split in two, so that a GPU thread can start other loads before it waits for this one.
  u64 bits_at(u32 i) const {
    return width == 4 ? at<u32>(i) : width == 8 ? at<u64>(i) : width == 2 ? at<u16>(i) : at<u8>(i);
  }

  // Negative and huge values become the largest u32, which is no game's action.
  u32 action_of(u64 bits) const { return bits > largest ? ~0u : u32(bits); }
};
