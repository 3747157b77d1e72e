// The structs that cross between Python and the kernels. engine/abi.py mirrors them field by field.
#pragma once
#include "engine/kernels/history.h"

// A caller's one-dimensional array of integers, read in place.
struct Integers {
  char* data;
  i64 stride;  // in bytes
  i32 width, is_signed;

  template <class T>
  T& at(u32 i) const {
    return *reinterpret_cast<T*>(data + i * stride);
  }

  // Values that a u32 cannot hold become its largest, which is no game's action.
  u32 operator[](u32 i) const {
    if (width == 4) return at<u32>(i);
    if (width == 8) return smaller<u64>(at<u64>(i), ~0u);
    if (width == 2) return is_signed ? at<i16>(i) : at<u16>(i);
    return is_signed ? at<i8>(i) : at<u8>(i);
  }
};

struct Outputs {
  i8 *boards, *legal, *players;
  i32 *scores, *turns;
  float* rewards;
  bool *terminated, *truncated;
  i8* final_boards;
  i32 *final_scores, *final_turns;
  i8* final_legal;  // this and the next only with GYMNASIUM
  bool* ended;
};

struct Tile;

// The one argument of every simulator kernel.
struct Batch {
  u32 games, steps;
  History history;
  Tile* tiles;
  Outputs out;
  Integers input;  // step: the actions; reset: the mask, if any
  i32* random_actions;
  float* parameters;
  u64 parameter_stride;  // floats from one game's parameters to the next; 0 if shared
  void* policy_memory;
  u64 seed, first_game;
  i32 reseed, max_turns;
};

// The one argument of `record`.
struct Recording {
  u32 games, reset;
  History history;
  Integers scores, flags;
};

// What Python needs to know of a compiled game and policy.
struct Facts {
  i32 version, players, actions, lowest_cell, highest_cell, max_turns;
  i32 extents[3];  // unused dimensions are 0
  i32 tile_bytes, policy_memory_bytes;
  u64 parameter_count;
};
