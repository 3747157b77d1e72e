// A network's output, read in place.
#pragma once
#include "kernels/turn/input.h"
#include "kernels/turn/slot.h"

struct Floats {
  const char* data;
  i64 row_stride, stride;  // in bytes
  u32 width, is_bfloat;

  float at(u32 row, u32 column = 0) const {
    const void* place = data + row * row_stride + column * stride;
    if (width == 4) return *static_cast<const float*>(place);
    if (width == 8) return *static_cast<const double*>(place);
    u32 bits = *static_cast<const u16*>(place);
    return is_bfloat ? bits_as<float>(bits << 16) : from_half(bits);
  }
};
