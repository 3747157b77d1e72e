// Generalised advantage estimation, for one row of a rollout.
//
// Time stands still for a seat that waits: its next value is that of its own next choice, and its reward is
// all that it gets until then. If an episode is cut while it waits, its last value stands for what is to
// come.
#pragma once
#include "kernels/ppo/training.h"

constexpr float most_reward = 10;  // once scaled

// `row` is the first step's sample.
template <bool is_zero_sum>
Sums estimate_advantages(const Training& job, Sample* row, float& discounted) {
  const u64 stride = u64(job.groups) * group_rows;
  const float scale = job.reward_scale(), gamma = job.gamma();
  struct {
    float value, advantage, reward;
    bool is_known;
  } next[seats] = {};
  Sums sums{};
  UNROLL_BY(4)
  for (int t = job.horizon - 1; t >= 0; --t) {
    Sample& sample = row[t * stride];
    each_index<seats, 4>([&](int seat) {
      auto& own = next[seat];
      if (sample.flags & Sample::terminates) own = {0, 0, 0, true};
      if (sample.flags & Sample::is_cut) {
        const bool is_last = seats == 1 || seat == sample.last_seat;
        own = {is_last ? sample.last_value : -sample.last_value, 0, 0, is_last || is_zero_sum};
      }
      own.reward += network::clamped(scale * sample.rewards[seat], -most_reward, most_reward);
      if (!(sample.flags & Sample::is_choice) || (seats > 1 && seat != sample.seat)) return;
      const float error = own.reward + (own.is_known ? gamma * own.value - sample.value : 0);
      own = {sample.value, error + gamma * job.gae_lambda * own.advantage, 0, true};
      sample.advantage = own.advantage;
      sums.choices += 1, sums.advantages += own.advantage,
          sums.squared_advantages += own.advantage * own.advantage;
    });
  }
  UNROLL_BY(4)
  for (u32 t = 0; t < job.horizon; ++t) {
    const Sample& sample = row[t * stride];
    discounted = gamma * discounted + sample.rewards[0];
    sums.squared_returns += discounted * discounted;
    if (sample.flags & Sample::ends_episode)
      discounted = 0, sums.truncations += !(sample.flags & Sample::terminates);
  }
  return sums;
}
