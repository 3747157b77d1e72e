// What the kernels of PPO share. training/ppo/abi.py mirrors it.
//
// A rollout's rows are in groups of a crew's size. Where all players move at once, each has groups of their
// own. The defines give the network, the seats that take turns in one row, and the number of actions that a
// mask has.
#pragma once
#include "kernels/network/frame.h"

using Net = network::Shape<NETWORK>;
using Crew = network::FullCrew;
using Number = Crew::Number;
using InputView = Crew::View<Net::Inputs::count>;
template <class Value>
using Each = Crew::Each<Value>;

constexpr int seats = SEATS, group_rows = Crew::rows,
              group_inputs = group_rows * Crew::padded(Net::Inputs::count);
using Mask = Either<MASKED_ACTIONS == 0, network::Unmasked, Bits<larger(MASKED_ACTIONS, 1)>>;

// One choice, and what came of it.
struct Sample {
  enum Flag : u16 {
    is_choice = 1,  // Otherwise nobody chose, as the row has no game or the opponent has ended it.
    begins = 2,     // This seat's memory was blank.
    terminates = 4,
    is_cut = 8,  // by a limit or the horizon. `last_value` is then that of `last_seat` in the last position.
    ends_episode = 16
  };

  u16 flags;
  u8 seat, last_seat;
  float log_odds, value, advantage, last_value, rewards[seats];
  network::Draws<Net> draws;
  alignas(4) Mask mask;
};

// A group's sums over a rollout.
struct Sums {
  float choices, truncations, advantages, squared_advantages, squared_returns;
};

// The host changes this between iterations: an iteration's progress is `start + speed * (iteration -
// anchor)`.
struct Schedule {
  double start, speed, anchor;
};

// What lasts from one iteration to the next, beside arrays.
struct Status {
  u32 iterations, has_failed;
  float rate, entropy;  // as the schedule now has them
  float advantage_mean, advantage_factor, advantage_variance, squared_return;
  float truncation_rate;  // for each choice
  u32 scalings;           // how many rollouts the scaling is based on
};

struct Training {
  u32 parts, update;  // of this launch
  u32 rows, groups, horizon, minibatches, updates, seed, copies;
  float least_gamma, most_gamma, gae_lambda, clip, rate, entropy, value_weight, max_norm;
  const Schedule* schedule;
  Status* status;

  float *parameters, *last_good, *gradient, *moments, *input_moments;
  Number *packed, *transposed;
  i32* sums_of_gradients;  // in fixed point, so that their order cannot matter; a CPU has a copy for each
                           // thread
  u64* squared_norms;      // of each update's gradient

  Sample* samples;  // by step, group and row
  Number* inputs;   // likewise, with room for one step more
  Sums* sums;
  float* returns;         // each row's discounted sum of rewards so far
  float* raw_inputs;      // of the first `watched_rows` rows, before they are normalised
  float* first_memories;  // by group, row and seat, as the rollout began
  float* carried;         // the same for each crew that learns
  Number* scratch;        // likewise, for its activations and deltas

  Sample* samples_at(u32 t, u32 group) const { return samples + (u64(t) * groups + group) * group_rows; }
  InputView inputs_at(u32 t, u32 group) const { return {inputs + (u64(t) * groups + group) * group_inputs}; }
  network::Weights<Number> weights() const { return {parameters, packed, true}; }
  // Values past a time limit are guesses that nothing corrects. If most of the future lay there, they would
  // run away.
  float gamma() const { return network::clamped(1 - status->truncation_rate, least_gamma, most_gamma); }
  float& reward_scale() const { return parameters[Net::weight_count()]; }
};

constexpr u32 watched_rows = WATCHED_ROWS;

inline bool is_finite_number(float value) { return value - value == 0; }
