// The distribution of actions that a network's outputs stand for.
#pragma once
#include "games/kit/bits.h"
#include "games/kit/draws.h"
#include "kernels/network/forward.h"

namespace vecsim::network {

// What was drawn for each value of an action: the number of a choice, or a point from about -1 to 1.
template <class Shape>
struct Draws {
  float values[Shape::Heads::values];
};

// An action that is one number has a mask, as Bits. Others have this.
struct Unmasked {
  static constexpr bool has(u32) { return true; }
};

// Calls `visit(choice)` for those that the mask allows.
template <int choices, class Visit>
void each_choice(Unmasked, Visit visit) {
  each_index<choices>(visit);
}

template <int choices, class Visit>
void each_choice(const Bits<choices>& mask, Visit visit) {
  if constexpr (choices <= 32)
    each_index<choices>([&](int i) { mask.words[0] >> i & 1 ? visit(i) : void(); });
  else
    mask.each(visit);
}

struct Softmax {
  float most = -3e38f, total = 0;

  template <class Run, class Mask>
  Softmax(Run, const float* logits, const Mask& mask) {
    each_choice<Run::choices>(mask, [&](int i) { most = larger(most, logits[i]); });
    each_choice<Run::choices>(mask, [&](int i) { total += exp_of(logits[i] - most); });
  }

  // A logit less this is the logarithm of its probability.
  float level() const { return most + log_of(total); }
};

constexpr float least_log_deviation = -5, most_log_deviation = 1;

enum class Manner {
  explores,
  samples,
  is_greedy
};  // Only one who explores draws from a normal distribution.

// Gives the logarithm of the draws' density, less a constant. Even if the outputs are NaN, a choice is legal.
template <class Shape, class Mask>
float draw(const Outputs<Shape>& outputs, const Mask& mask, Manner manner, Random& random,
           Draws<Shape>& draws) {
  float log_odds = 0;
  Shape::Heads::each([&](auto run, int value, int first) {
    const float* own = outputs.values + first;
    if constexpr (run.choices == 0) {
      const float log_deviation = clamped(own[1], least_log_deviation, most_log_deviation);
      const float noise = manner == Manner::explores ? normal(random) : 0;
      draws.values[value] = own[0] + exp_of(log_deviation) * noise;
      log_odds -= 0.5f * noise * noise + log_deviation;
    } else {
      const Softmax softmax(run, own, mask);
      float left = uniform(random) * softmax.total, logit = 0;
      bool is_found = false;
      each_choice<run.choices>(mask, [&](int i) {
        if (is_found) return;
        draws.values[value] = i, logit = own[i];
        is_found =
            manner == Manner::is_greedy ? logit == softmax.most : (left -= exp_of(logit - softmax.most)) < 0;
      });
      log_odds += logit - softmax.level();
    }
  });
  return log_odds;
}

}  // namespace vecsim::network
