// Between a rollout and its minibatches: follows the schedule, and the sizes of inputs, rewards and
// advantages.
//
// The first part is for the rewards and advantages. Each other has some of the inputs that are normalised.
#pragma once
#include "kernels/ppo/training.h"

constexpr int inputs_a_part = INPUTS_A_PART;

// A rollout counts for at least this much, since what a learner sees and earns goes on changing.
constexpr float least_share = 0.002f;

// A crew's sum of `value(i)` for each i below `count`.
template <class Value>
float total(u32 count, Value value) {
  Each<float> sums;
  Crew::each_row([&](int row) {
    sums[row] = 0;
    UNROLL_BY(8)
    for (u32 i = row; i < count; i += group_rows) sums[row] += value(i);
  });
  return Crew::sum(sums);
}

inline void scale_input(const Training& job, u32 input, u32 rows) {
  auto raw = [&](u32 row) { return job.raw_inputs[row * Net::Inputs::normalised + input]; };
  const float mean = total(rows, raw) / rows;
  const float variance = total(rows, [&](u32 row) { return (raw(row) - mean) * (raw(row) - mean); }) / rows;
  if (!Crew::is_leader() || !is_finite_number(variance)) return;
  float *scaling = job.parameters + Net::scaling() + 2 * input, *own = job.input_moments + 2 * input;
  const float share = 1 / ++own[1], shift = mean - scaling[0];
  own[0] += share * (variance + (1 - share) * shift * shift - own[0]);
  scaling[0] += share * shift;
  // An input that has not varied yet gets a factor that its own rounding cannot blow up.
  scaling[1] = 1 / square_root(own[0] + 1e-10f * scaling[0] * scaling[0] + 1e-20f);
}

inline void scale_advantages(const Training& job, u32 rows) {
  auto sum_of = [&](float Sums::* field) {
    return total(job.groups, [&](u32 group) { return job.sums[group].*field; });
  };
  const float choices = larger(1.f, sum_of(&Sums::choices)), mean = sum_of(&Sums::advantages) / choices;
  const float variance = larger(sum_of(&Sums::squared_advantages) / choices - mean * mean, 0.f);
  const float squared_return = sum_of(&Sums::squared_returns) / (float(rows) * job.horizon);
  const float truncation_rate = sum_of(&Sums::truncations) / choices;
  Crew::each_row([&](int row) {
    for (u32 update = row; update < job.updates; update += group_rows) job.squared_norms[update] = 0;
  });
  if (!Crew::is_leader()) return;
  Status status = *job.status;
  const Schedule schedule = *job.schedule;
  const float left =
      network::clamped(1 - (schedule.start + schedule.speed * (status.iterations - schedule.anchor)), 0, 1);
  status.rate = job.rate * left, status.entropy = job.entropy * left;
  if (is_finite_number(variance + squared_return) && !status.has_failed) {
    const float share = larger(least_share, 1.f / larger(status.iterations, 1u));
    status.truncation_rate += share * (truncation_rate - status.truncation_rate);
    // Once a task is solved only noise is left of the advantages, which must not be scaled up in full.
    status.advantage_variance += share * (variance - status.advantage_variance);
    status.advantage_mean = mean;
    status.advantage_factor = 1 / square_root(larger(variance, status.advantage_variance) + 1e-12f);
    status.squared_return +=
        larger(least_share, 1.f / ++status.scalings) * (squared_return - status.squared_return);
    if (status.squared_return > 1e-30f) job.reward_scale() = 1 / square_root(status.squared_return);
  } else {
    status.has_failed = 1;
  }
  status.iterations += job.update;
  *job.status = status;
}

// A part is one crew. With an `update` of 0, it only measures a rollout that will not be learned from.
inline void follow_scales(const Training& job, u32 part, u32) {
  if (part == 0) return scale_advantages(job, job.rows);
  for (u32 input = (part - 1) * inputs_a_part;
       input < smaller<u32>(part * inputs_a_part, Net::Inputs::normalised); ++input)
    scale_input(job, input, smaller(job.rows, watched_rows));
}
