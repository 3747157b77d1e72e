// The arguments of a simulator's kernels. __init__.py mirrors them field by field.
#pragma once
#include "kernels/abi/items.h"
// These need the items.
#include "kernels/abi/numbers.h"
#include "kernels/sinks/history.h"

// Defines `Arrays`, with a pointer for each output and each array of the sinks, and the sinks' numbers.
#include "generated/arrays.h"

struct PolicyBuffers {
  float* parameters;
  u64 parameter_stride;  // floats from one game's parameters to the next; 0 if shared
  void* memory;
};

// Where a parameter of the game is. These stand in device memory, so that a replayed graph sees them change.
struct Parameter {
  const char* data;
  u64 stride;  // bytes from one game's to the next; 0 if shared
  u64 length;  // of a table
};

// What `Batch::input` does not say of actions that are more than one integer.
struct ActionLayout {
  NumberKind kind;
  i64 player_stride, strides[max_rank];  // in bytes
};

// What the caller of an Env's `reset` asks, in gymnasium's terms.
struct Requests {
  u32 are_given, form;
  u64 is_seeded, first_seed;  // The games' seeds count up from this one,
  const u64* listed;          // unless each has the two words above for itself.

  Request of(u64 game) const {
    return {listed ? listed[2 * game + 1] : first_seed + game, form,
            (listed ? listed[2 * game] : is_seeded) != 0, are_given != 0};
  }
};

constexpr u32 alternate = ALTERNATE;  // as a seat

struct Tile;
struct Decisions;

struct Batch {
  u32 games, steps;
  History history;
  Tile* tiles;
  void* game_memory;
  const Parameter* parameters;  // and after them the constants
  ErrorFlag* errors;
  Decisions* decisions;  // It is null unless they have been made for this very launch.
  Integers input;        // step: the actions; reset: the mask, if any
  ActionLayout layout;
  Choices* random_actions;
  bool* final_masks_vary;  // some row of `final_legal` may not be all true
  PolicyBuffers policy, opponent;
  u64 seed, first_game;
  i32 reseed, max_turns;
  u32 seat;       // the learner's, against an opponent
  u32 backwards;  // a GPU's blocks take the games from the last, which its cache still holds from the step
                  // before
  Requests requests;
  Timed time;
  Arrays arrays;
};

// This is for the kernels that visit `count` games between steps.
struct Visit {
  u64 parts, count;
  const u32* words;  // start: of each State, and the row that it goes to
  const i64* rows;
  bool* is_sound;      // inspect, start: of each game
  item::board* views;  // observe: what that player sees of each game
  u64 player;
  Batch batch;
};
