// Adam, on a gradient whose norm is limited. A part is a stretch of the weights.
#pragma once
#include "kernels/ppo/gradient.h"

constexpr int weights_a_part = WEIGHTS_A_PART;
constexpr float norm_unit = 0x1p-32f;

// Calls `visit(nth, place, input, output)` for this worker's weights. A bias has the input after the last.
template <class Visit>
void each_weight(u32 part, Visit visit) {
  Net::each_layer([&](auto nth) {
    constexpr network::Layer layer = Net::layer(decltype(nth)::value);
    const int start = larger<int>(part * weights_a_part, layer.first),
              stop = smaller<int>((part + 1) * weights_a_part, layer.end());
#ifdef __CUDACC__
    for (int place = start + worker(); place < stop; place += workers())
      if (int own = place - layer.first; own % layer.stride() < layer.outputs)
        visit(nth, place, own / layer.stride(), own % layer.stride());
#else
    // A row at a time, so that the loop is vectorised. A part has the rows that begin in it.
    for (int input = (start - layer.first + layer.stride() - 1) / layer.stride();
         layer.first + input * layer.stride() < stop; ++input)
      for (int output = 0; output < layer.outputs; ++output)
        visit(nth, layer.first + input * layer.stride() + output, input, output);
#endif
  });
}

// Takes the sums of gradients, and leaves zeros for the next minibatch.
inline void gather_gradient(const Training& given, u32 part, u32) {
  const Training job = given;
  each_weight(part, [&](auto, int place, int, int) { job.gradient[place] = 0; });
  for (u32 copy = 0; copy < job.copies; ++copy) {
    i32* sums = job.sums_of_gradients + u64(copy) * Net::layer(Net::head).packed_end();
    each_weight(part, [&](auto nth, int place, int input, int output) {
      constexpr network::Layer layer = Net::layer(decltype(nth)::value);
      i32& sum = sums[layer.packed + Crew::gradient_place(input, output, layer.inputs, layer.outputs)];
      job.gradient[place] = bits_as<float>(bits_as<i32>(job.gradient[place]) + sum), sum = 0;
    });
  }
  i64 squares = 0;
  each_weight(part, [&](auto, int place, int, int) {
    const i32 sum = bits_as<i32>(job.gradient[place]);
    job.gradient[place] = sum * gradient_unit, squares += i64(sum) * sum >> 16;
  });
#ifdef __CUDACC__
  __syncwarp();
  each_index<5>([&](int bit) { squares += __shfl_xor_sync(~0u, squares, 1 << bit); });
  if (!Crew::is_leader()) return;
#endif
  atomic_add(job.squared_norms + job.update, squares);
}

// Writes the copies of the matrices that the crews read.
inline void pack_weights(const Training& given, u32 part, u32) {
  const Training job = given;
  each_weight(part, [&](auto nth, int place, int input, int output) {
    constexpr network::Layer layer = Net::layer(decltype(nth)::value);
    if (input < layer.inputs)
      job.packed[layer.packed + Crew::packed_place(input, output, layer.inputs, layer.outputs)] =
          Number(job.parameters[place]);
  });
  each_weight(part, [&](auto nth, int place, int input, int output) {
    constexpr network::Layer layer = Net::layer(decltype(nth)::value);
    if (decltype(nth)::value > 0 && input < layer.inputs)
      job.transposed[layer.packed + Crew::packed_place(output, input, layer.outputs, layer.inputs)] =
          Number(job.parameters[place]);
  });
}

// After a loss that was not finite it does nothing, so `last_good` has the weights of the minibatch before.
inline void step_weights(const Training& given, u32 part, u32) {
  const Training job = given;
  const Status status = *job.status;
  if (status.has_failed) return;
  constexpr float first_decay = 0.9f, second_decay = 0.99f, epsilon = 1e-6f;
  const float steps = float(status.iterations - 1) * job.updates + job.update + 1;
  auto correction = [&](float decay) {
    return 1 / (1 - network::exp_of(larger(-40.f, steps * network::log_of(decay))));
  };
  const float rate = status.rate * correction(first_decay), of_squares = correction(second_decay);
  const float shrink =
      smaller(1.f, job.max_norm / (square_root(job.squared_norms[job.update] * norm_unit) + 1e-9f));
  each_weight(part, [&](auto, int place, int, int) {
    const float gradient = shrink * job.gradient[place], weight = job.parameters[place];
    float &first = job.moments[place], &second = job.moments[Net::weight_count() + place];
    // A moment that decayed into the tiny floats would slow a CPU down a hundredfold.
    const float mean = first_decay * first + (1 - first_decay) * gradient;
    const float square = second_decay * second + (1 - second_decay) * gradient * gradient + 1e-30f;
    first = magnitude(mean) < 1e-20f ? 0 : mean, second = square;
    job.last_good[place] = weight;
    job.parameters[place] = weight - rate * mean / (square_root(square * of_squares) + epsilon);
  });
  pack_weights(job, part, 0);
}
