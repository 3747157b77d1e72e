// PPO's loss for one sample, and its derivatives by the network's outputs.
#pragma once
#include "kernels/ppo/training.h"

// One sample whose odds have grown beyond this would outweigh many others.
constexpr float most_ratio = 4;
// This keeps a half's range for the layers below.
constexpr float most_delta = 256;

// A network with a larger loss is beyond that range, so it counts as infinite on every device.
constexpr float most_loss = 1e9f;

// Gives the loss, less the entropy's part. The deltas must be zeros.
template <class Row>
float differentiate(const Training& job, const Status& status, const Sample& sample,
                    const network::Outputs<Net>& outputs, Row deltas) {
  using namespace network;
  auto set = [&](int output, float delta) {
    deltas[output] = Number(clamped(delta, -most_delta, most_delta));
  };
  float log_odds = 0, levels[Net::Heads::values], entropies[Net::Heads::values];
  Net::Heads::each([&](auto run, int value, int first) {
    const float *own = outputs.values + first, drawn = sample.draws.values[value];
    if constexpr (run.choices == 0) {
      levels[value] = clamped(own[1], least_log_deviation, most_log_deviation);
      const float noise = (drawn - own[0]) * exp_of(-levels[value]);
      log_odds -= 0.5f * noise * noise + levels[value];
    } else {
      levels[value] = Softmax(run, own, sample.mask).level(), entropies[value] = 0;
      each_choice<run.choices>(sample.mask, [&](int i) {
        const float log_chance = own[i] - levels[value];
        entropies[value] -= exp_of(log_chance) * log_chance;
        if (i == drawn) log_odds += log_chance;
      });
    }
  });

  const float ratio = exp_of(clamped(log_odds - sample.log_odds, -20, 20));
  const float advantage = (sample.advantage - status.advantage_mean) * status.advantage_factor;
  const bool is_clipped = advantage > 0 ? ratio > 1 + job.clip : ratio < 1 - job.clip || ratio > most_ratio;
  const float pull = is_clipped ? 0 : -advantage * ratio;  // the derivative by `log_odds`
  Net::Heads::each([&](auto run, int value, int first) {
    const float *own = outputs.values + first, drawn = sample.draws.values[value];
    if constexpr (run.choices == 0) {
      const float precision = exp_of(-levels[value]), noise = (drawn - own[0]) * precision;
      const float delta = pull * (noise * noise - 1) - status.entropy;
      set(first, pull * noise * precision);
      // Beyond its bounds, the deviation is only drawn back.
      set(first + 1, (own[1] - levels[value]) * delta < 0 ? 0 : delta);
    } else {
      each_choice<run.choices>(sample.mask, [&](int i) {
        const float log_chance = own[i] - levels[value], chance = exp_of(log_chance);
        set(first + i,
            pull * ((i == drawn) - chance) + status.entropy * chance * (log_chance + entropies[value]));
      });
    }
  });

  const float error = outputs.value() - (sample.value + sample.advantage);
  set(Net::outputs - 1, job.value_weight * error);
  return 0.5f * job.value_weight * error * error - advantage * ratio;
}
