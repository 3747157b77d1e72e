// The structs that cross between Python and the kernels. kernels/abi.py mirrors them field by field.
#pragma once
#include "kernels/history.h"

// A caller's one-dimensional array of integers, read in place.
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

struct Outputs {
  i8 *boards, *legal;
  i8* players;  // null if it would stay all zeros
  i32 *scores, *turns;
  float* rewards;
  bool *terminated, *truncated;
  i8* final_boards;
  i32 *final_scores, *final_turns;
  i8 *final_legal, *final_players;  // these and the next only with GYMNASIUM
  bool* ended;
};

// With AUTORESET quota: episode e of game i has place e * games + i, and is played only if that place exists.
struct Quota {
  i32* scores;
  i8* boards;   // the final ones, with KEEPS_BOARDS
  u32* played;  // by each game
  u64 places;
};

// With KEEPS_ACTIONS: a ring of the latest steps' actions, step by step.
struct KeptActions {
  i16* ring;
  u64 steps;
};

// What a policy works with.
struct Equipment {
  float* parameters;
  u64 parameter_stride;  // floats from one game's parameters to the next; 0 if shared
  void* memory;
};

constexpr u32 alternate = ALTERNATE;  // as a seat

struct Tile;

// The one argument of every simulator kernel.
struct Batch {
  u32 games, steps;
  History history;
  Tile* tiles;
  void* game_memory;
  Outputs out;
  Integers input;  // step: the actions; reset: the mask, if any
  i32* random_actions;
  Quota quota;
  KeptActions kept;
  Equipment policy, opponent;
  u64 seed, first_game;
  i32 reseed, max_turns;
  u32 seat;  // the learner's, with OPPONENT
};

// The one argument of the kernels that visit `count` games between steps.
struct Visit {
  u64 parts, count;
  const u32* words;  // place: of each copy, and the row that it goes to
  const i64* rows;
  bool* is_sound;  // inspect: of each game
  Batch batch;
};

// The one argument of `record`.
struct Recording {
  u32 games, reset;
  History history;
  Integers scores, flags;
};

struct Needs {
  u64 parameter_count, memory_bytes, effort, remembers;
};

// What Python needs to know of a compiled game and its policies.
struct Facts {
  i32 version, players, actions, lowest_cell, highest_cell, max_turns;
  i32 extents[3];  // unused dimensions are 0
  i32 tile_bytes, game_memory_bytes;
  Needs policy, opponent;
};
