// The gradient of one minibatch, in one launch.
//
// Each crew takes one group's rows forwards and backwards: those of one step, or with memory those of all
// steps. Then a part's crews sum the weights' gradients over all their rows together.
#pragma once
#include "kernels/ppo/loss.h"

constexpr int learning_crews = LEARNING_CREWS, width = Net::width;
constexpr int delta_columns = Net::hidden + Crew::padded(Net::outputs);
constexpr int trace_numbers = group_rows * (Net::hidden + delta_columns);  // of one crew and step

// A sum of gradients counts in these units. They are of the mean loss, so it may reach 128.
constexpr float gradient_unit = 0x1p-24f;

// Deals the rollout out to the minibatches, in another order on each pass.
class Minibatch {
 public:
  explicit Minibatch(const Training& job) : all_(job.groups * (Net::has_memory ? 1 : job.horizon)) {
    const u32 place = job.update % job.minibatches, pass = job.update / job.minibatches;
    first_ = u64(all_) * place / job.minibatches, size = u64(all_) * (place + 1) / job.minibatches - first_;
    const u64 drawn = scrambled(scrambled(u64(job.seed) << 32 | job.status->iterations) + pass);
    constexpr u32 primes[] = {2147483659, 2654435761, 3266489917, 4294967291};  // so that it is a permutation
    factor_ = (drawn & 2 ? drawn & 1 ? primes[0] : primes[1] : drawn & 1 ? primes[2] : primes[3]) % all_;
    offset_ = u32(drawn >> 32) % all_;
  }

  // The number of a group at a step, counting through the steps.
  u32 operator[](u32 i) const { return (u64(first_ + i) * factor_ + offset_) % all_; }

  u32 size;

 private:
  u32 all_, first_, factor_, offset_;
};

// What a crew keeps of one step.
struct Trace {
  Crew::View<Net::hidden> hidden;
  Crew::View<delta_columns> deltas;

  Trace(Number* scratch, u32 place)
      : hidden{scratch + u64(place) * trace_numbers}, deltas{hidden.numbers + group_rows * Net::hidden} {}
};

// Takes the head's deltas down to every layer. `carried` has the derivative by the memory that the step has
// left, and gets that by the memory that it was given.
inline void backward(const Training& job, const Trace& trace, const Each<float*>& carried) {
  using Piece = Crew::Piece;
  Net::each_layer<Net::head, 1>([&](auto nth) {
    constexpr int index = decltype(nth)::value;
    constexpr network::Layer layer = Net::layer(index);
    auto finish = [&](int slot, int column, Piece sums) {
      if constexpr (Net::has_memory && index == 2) {
        float* place = Crew::of_slot(carried, slot);
        Piece carry = Crew::load_floats(place, column, width), old = trace.hidden.load(slot, width + column);
        Piece gates = trace.hidden.load(slot, 2 * width + column),
              news = trace.hidden.load(slot, 3 * width + column);
        each_index<Crew::piece>([&](int i) {
          const float delta = sums[i] + carry[i], gate = gates[i], fresh = news[i];
          gates[i] = delta * (fresh - old[i]) * gate * (1 - gate),
          news[i] = delta * gate * (1 - fresh * fresh);
          carry[i] = delta * (1 - gate);
        });
        trace.deltas.store(slot, 2 * width + column, gates),
            trace.deltas.store(slot, 3 * width + column, news);
        Crew::store_floats(place, column, carry);
      } else if (Net::has_memory && index == 1 && column >= width) {
        float* place = Crew::of_slot(carried, slot);
        const Piece carry = Crew::load_floats(place, column - width, width);
        each_index<Crew::piece>(
            [&](int i) { sums[i] = network::clamped(sums[i] + carry[i], -most_delta, most_delta); });
        Crew::store_floats(place, column - width, sums);
      } else {
        const Piece active = trace.hidden.load(slot, layer.from + column);
        each_index<Crew::piece>([&](int i) { sums[i] = active[i] > 0 ? sums[i] : 0; });
        trace.deltas.store(slot, layer.from + column, sums);
      }
    };
    Crew::multiply<layer.outputs, layer.inputs, layer.to>(
        trace.deltas, static_cast<const Number*>(job.transposed + layer.packed), finish);
  });
}

// `memories` has room for each row's and seat's, and later for the derivatives by those.
inline void learn_from(const Training& job, u32 unit, u32 steps, Number* scratch, float* memories) {
  const Status status = *job.status;
  network::Recall<Crew> recall;
  auto own_memory = [&](int row, int seat) { return memories + (row * seats + seat) * width; };
  auto set = [&](int row, int seat, const float* from) {
    for (int i = 0; i < width; ++i) own_memory(row, seat)[i] = from ? from[i] : 0;
  };
  auto set_all = [&](const float* from) {
    Crew::wait();
    Crew::each_row([&](int row) {
      for (int seat = 0; seat < seats; ++seat)
        set(row, seat, from ? from + (row * seats + seat) * width : nullptr);
    });
    Crew::wait();
  };
  auto forget_if_begun = [&](const Sample* samples) {
    Crew::wait();
    Crew::each_row([&](int row) {
      if (samples[row].flags & Sample::begins) set(row, samples[row].seat, nullptr);
    });
    Crew::wait();
  };
  auto recall_for = [&](const Sample* samples) {
    Crew::each_row(
        [&](int row) { recall.memory[row] = own_memory(row, samples[row].seat), recall.keeps[row] = true; });
  };

  if (Net::has_memory) set_all(job.first_memories + u64(unit) * group_rows * seats * width);
  UNROLL_BY(1)
  for (u32 t = 0; t < steps; ++t) {
    const Sample* samples = job.samples_at(t, unit);
    Trace trace(scratch, t);
    if (Net::has_memory) forget_if_begun(samples), recall_for(samples);
    Each<network::Outputs<Net>> outputs;
    Crew::each_row([&](int row) { prefetch(samples + row); });
    network::forward<Net, Crew>(job.inputs_at(t, unit), trace.hidden, job.weights(), recall, outputs);
    auto head = trace.deltas.from(Net::hidden);
    Crew::fill<Net::outputs>(head, [&](int row, auto deltas) {
      if (!(samples[row].flags & Sample::is_choice)) return;
      const float loss = differentiate(job, status, samples[row], outputs[row], deltas);
      if (!(magnitude(loss) < most_loss)) set_word(&job.status->has_failed, 1);
    });
  }
  if (Net::has_memory) set_all(nullptr);
  UNROLL_BY(1)
  for (int t = steps - 1; t >= 0; --t) {
    if (Net::has_memory) recall_for(job.samples_at(t, unit));
    backward(job, Trace(scratch, t), recall.memory);
    if (Net::has_memory) forget_if_begun(job.samples_at(t, unit));
  }
}

inline void add_gradients(const Training& job, u32 part, u32 seat) {
  const Minibatch minibatch(job);
  const u32 first = part * learning_crews, steps = Net::has_memory ? job.horizon : 1;
  if (first >= minibatch.size) return;
  const u32 crews = smaller<u32>(learning_crews, minibatch.size - first);
#ifdef __CUDACC__
  extern __shared__ uint4 shared_scratch[];
  __shared__ u32 units[learning_crews];
  const u64 room = part;
  Number* scratch = SHARES_SCRATCH ? reinterpret_cast<Number*>(shared_scratch)
                                   : job.scratch + room * learning_crews * steps * trace_numbers;
#else
  u32 units[learning_crews];
  const u64 room = seat;
  Number* scratch = job.scratch + room * learning_crews * steps * trace_numbers;
#endif
  each_crew(crews, [&](u32 crew) {
    const u32 unit = minibatch[first + crew];
    if (Crew::is_leader()) units[crew] = unit;
    float* memories = job.carried + (room * learning_crews + crew) * group_rows * seats * width;
    learn_from(job, unit, steps, scratch + u64(crew) * steps * trace_numbers, memories);
  });
  barrier();

  // No part may add so much that the sum could wrap.
  const float factor = 1 / (gradient_unit * minibatch.size * group_rows * steps),
              most = 0x1.ffp30f / job.parts;
  i32* sums = job.sums_of_gradients + u64(seat) * Net::layer(Net::head).packed_end();
  u32 jobs = 0;
  Net::each_layer([&](auto nth) {
    constexpr int index = decltype(nth)::value;
    constexpr network::Layer layer = Net::layer(index);
    auto inputs = [&](u32 i) {
      if constexpr (index == 0)
        return job.inputs_at(i % steps, units[i / steps]);
      else
        return Trace(scratch, i).hidden;
    };
    auto deltas = [&](u32 i) { return Trace(scratch, i).deltas; };
    Crew::add_gradient<layer.inputs, layer.outputs, layer.from, layer.to>(
        crews * steps, inputs, deltas, jobs, [&](int place, float sum) {
#ifdef __CUDACC__
          if (i32 whole = __float2int_rn(fminf(fmaxf(sum * factor, -most), most)))
            atomicAdd(sums + layer.packed + place, whole);
#else
      const float bounded = larger(-most, smaller(most, sum * factor));  // NaN becomes a bound.
      sums[layer.packed + place] += i32(bounded + (bounded < 0 ? -0.5f : 0.5f));
#endif
        });
  });
}
